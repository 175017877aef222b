// SPDX-License-Identifier: GPL-2.0
/* QPs, and the ways from one of their states to the next. */

#include "qp.h"

#define SIM5_FROM(state)	BIT(MLX5_QP_STATE_##state)

static const struct sim5_transition {
	u16 opcode;
	u16 from;
	u8 to;
} sim5_transitions[] = {
	{ MLX5_CMD_OP_RST2INIT_QP, SIM5_FROM(RST), MLX5_QP_STATE_INIT },
	{ MLX5_CMD_OP_INIT2INIT_QP, SIM5_FROM(INIT), MLX5_QP_STATE_INIT },
	{ MLX5_CMD_OP_INIT2RTR_QP, SIM5_FROM(INIT), MLX5_QP_STATE_RTR },
	{ MLX5_CMD_OP_RTR2RTS_QP, SIM5_FROM(RTR), MLX5_QP_STATE_RTS },
	{ MLX5_CMD_OP_RTS2RTS_QP, SIM5_FROM(RTS), MLX5_QP_STATE_RTS },
	{ MLX5_CMD_OP_SQERR2RTS_QP, SIM5_FROM(SQER), MLX5_QP_STATE_RTS },
	{ MLX5_CMD_OP_2ERR_QP, U16_MAX, MLX5_QP_STATE_ERR },
	{ MLX5_CMD_OP_2RST_QP, U16_MAX, MLX5_QP_STATE_RST },
};

#define SIM5_TAKES(name, transition, option) \
	{ SIM5_FIELD(qpc, name), MLX5_CMD_OP_##transition##_QP, option }
#define SIM5_PATH_TAKES(name) \
	SIM5_TAKES(primary_address_path.name, INIT2RTR, MLX5_QP_OPTPAR_PRIMARY_ADDR_PATH)

/* One transition always takes a field, and others do if they have its option. */
static const struct {
	struct sim5_field field;
	u16 opcode;
	u32 option;
} sim5_attributes[] = {
	SIM5_TAKES(pd, RST2INIT, 0),
	SIM5_TAKES(pm_state, RST2INIT, MLX5_QP_OPTPAR_PM_STATE),
	SIM5_TAKES(deth_sqpn, RST2INIT, 0),
	SIM5_TAKES(counter_set_id, RST2INIT, MLX5_QP_OPTPAR_COUNTER_SET_ID),
	SIM5_TAKES(q_key, RST2INIT, MLX5_QP_OPTPAR_Q_KEY),
	SIM5_TAKES(rre, RST2INIT, MLX5_QP_OPTPAR_RRE),
	SIM5_TAKES(rwe, RST2INIT, MLX5_QP_OPTPAR_RWE),
	SIM5_TAKES(rae, RST2INIT, MLX5_QP_OPTPAR_RAE),
	SIM5_TAKES(atomic_mode, RST2INIT, MLX5_QP_OPTPAR_RAE),
	SIM5_TAKES(primary_address_path.pkey_index, RST2INIT, MLX5_QP_OPTPAR_PKEY_INDEX),
	SIM5_TAKES(primary_address_path.vhca_port_num, RST2INIT, MLX5_QP_OPTPAR_PRI_PORT),
	SIM5_TAKES(mtu, INIT2RTR, 0),
	SIM5_TAKES(log_msg_max, INIT2RTR, 0),
	SIM5_TAKES(remote_qpn, INIT2RTR, 0),
	SIM5_TAKES(next_rcv_psn, INIT2RTR, 0),
	SIM5_TAKES(log_rra_max, INIT2RTR, MLX5_QP_OPTPAR_RRA_MAX),
	SIM5_TAKES(min_rnr_nak, INIT2RTR, MLX5_QP_OPTPAR_RNR_TIMEOUT),
	SIM5_PATH_TAKES(rlid),
	SIM5_PATH_TAKES(mlid),
	SIM5_PATH_TAKES(sl),
	SIM5_PATH_TAKES(stat_rate),
	SIM5_PATH_TAKES(grh),
	SIM5_PATH_TAKES(src_addr_index),
	SIM5_PATH_TAKES(hop_limit),
	SIM5_PATH_TAKES(tclass),
	SIM5_PATH_TAKES(flow_label),
	SIM5_PATH_TAKES(rgid_rip),
	SIM5_TAKES(next_send_psn, RTR2RTS, 0),
	SIM5_TAKES(log_sra_max, RTR2RTS, MLX5_QP_OPTPAR_SRA_MAX),
	SIM5_TAKES(retry_count, RTR2RTS, MLX5_QP_OPTPAR_RETRY_COUNT),
	SIM5_TAKES(rnr_retry, RTR2RTS, MLX5_QP_OPTPAR_RNR_RETRY),
	SIM5_TAKES(primary_address_path.ack_timeout, RTR2RTS, MLX5_QP_OPTPAR_ACK_TIMEOUT),
};

/* Which of QP0 and QP1 it is, or NULL */
static struct sim5_qp **sim5_special_place(struct sim5_qp *qp)
{
	u8 type = sim5_qpc(qp, st);

	if (type != MLX5_QP_ST_QP0 && type != MLX5_QP_ST_QP1)
		return NULL;
	return &qp->object.hca->special[type == MLX5_QP_ST_QP1];
}

/* The port's agents are reached through QP0, so its link is up only while that runs. */
static void sim5_set_state(struct sim5_qp *qp, u8 state)
{
	bool ran = sim5_qpc(qp, state) == MLX5_QP_STATE_RTS, runs = state == MLX5_QP_STATE_RTS;
	struct sim5_hca *hca = qp->object.hca;

	MLX5_SET(qpc, qp->context, state, state);
	if (qp == hca->special[0] && hca->port && ran != runs)
		simib_set_dead(hca->port, !runs);
}

static void sim5_reset(struct sim5_qp *qp)
{
	struct sim5_work *work, *next;

	sim5_set_state(qp, MLX5_QP_STATE_RST);
	list_del_init(&qp->list);
	list_for_each_entry_safe(work, next, &qp->requester.works, list)
		kfree(work);
	__skb_queue_purge(&qp->responder.requests);
	__skb_queue_purge(&qp->in_fabric);

	memset(&qp->requester, 0, sizeof(qp->requester));
	memset(&qp->responder, 0, sizeof(qp->responder));
	INIT_LIST_HEAD(&qp->requester.works);
	__skb_queue_head_init(&qp->responder.requests);
}

static void sim5_release_qp(struct sim5_object *object)
{
	struct sim5_qp *qp = to_qp(object), **special = sim5_special_place(qp);

	sim5_reset(qp);
	if (special && *special == qp)
		*special = NULL;
	sim5_buffer_release(&qp->buffer);
}

const struct sim5_kind sim5_qps = {
	"QP", SIM5_QP, 16, BIT(SIM5_LOG_OBJECTS) - 1, sizeof(struct sim5_qp), sim5_release_qp
};

static int sim5_transport_of(u8 type)
{
	switch (type) {
	case MLX5_QP_ST_RC:
	case MLX5_QP_ST_REG_UMR:
		return IB_OPCODE_RC;
	case MLX5_QP_ST_UC:
		return IB_OPCODE_UC;
	case MLX5_QP_ST_XRC:
		return SIM5_XRC;
	case MLX5_QP_ST_UD:
	case MLX5_QP_ST_QP0:
	case MLX5_QP_ST_QP1:
		return IB_OPCODE_UD;
	default:
		return -1;
	}
}

/* The driver fills the fields that a QP has no use for with objects of its own, or with zero. */
static bool sim5_use_all(struct sim5_qp *qp)
{
	struct sim5_object *object = &qp->object;

	if (!sim5_qpc(qp, no_sq) && (!sim5_use(object, SIM5_CQ, sim5_qpc(qp, cqn_snd)) ||
				     !sim5_find(object->hca, SIM5_UAR, sim5_qpc(qp, uar_page))))
		return false;
	if (sim5_qpc(qp, pd) && !sim5_use(object, SIM5_PD, sim5_qpc(qp, pd)))
		return false;
	if (qp->transport == SIM5_XRC)
		return sim5_use(object, SIM5_XRCD, sim5_qpc(qp, xrcd));
	if (sim5_qpc(qp, rq_type) == MLX5_SRQ_RQ &&
	    !sim5_use(object, SIM5_SRQ, sim5_qpc(qp, srqn_rmpn_xrqn)))
		return false;
	return sim5_qpc(qp, rq_type) == MLX5_ZERO_LEN_RQ ||
	       sim5_use(object, SIM5_CQ, sim5_qpc(qp, cqn_rcv));
}

u8 sim5_create_qp(struct sim5_command *command)
{
	struct sim5_qp *qp = to_qp(command->object), **special;
	int transport;
	u32 size;

	INIT_LIST_HEAD(&qp->list);
	INIT_LIST_HEAD(&qp->requester.works);
	__skb_queue_head_init(&qp->responder.requests);
	__skb_queue_head_init(&qp->in_fabric);
	memcpy(qp->context, MLX5_ADDR_OF(create_qp_in, command->in, qpc), sizeof(qp->context));
	MLX5_SET(qpc, qp->context, state, MLX5_QP_STATE_RST);

	transport = sim5_transport_of(sim5_qpc(qp, st));
	size = sim5_receive_queue_size(qp) +
	       (sim5_qpc(qp, no_sq) ? 0 : MLX5_SEND_WQE_BB << sim5_qpc(qp, log_sq_size));
	if (size)
		qp->records = sim5_host(MLX5_GET64(qpc, qp->context, dbr_addr) & ~7ULL, false);
	if (transport < 0 || (size && !qp->records) || sim5_qpc(qp, dbr_umem_valid) ||
	    (sim5_receive_queue_size(qp) && BIT(sim5_qpc(qp, log_rq_stride)) > SIM5_RECEIVE_SEGMENTS))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	qp->transport = transport;
	special = sim5_special_place(qp);
	if (special && *special)
		return MLX5_CMD_STAT_RES_BUSY;
	if (special)
		*special = qp;
	if (!sim5_use_all(qp))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	return sim5_buffer_take(&qp->buffer, command, MLX5_ADDR_OF(create_qp_in, command->in, pas),
				sim5_qpc(qp, log_page_size), sim5_qpc(qp, page_offset), size);
}

/* With @event, unless that is zero because a completion tells of the error. */
void sim5_break_qp(struct sim5_qp *qp, u8 event)
{
	if (sim5_qpc(qp, state) == MLX5_QP_STATE_ERR)
		return;

	sim5_set_state(qp, MLX5_QP_STATE_ERR);
	if (list_empty(&qp->list))
		list_add_tail(&qp->list, &qp->object.hca->qps);
	if (event)
		sim5_announce_for(&qp->object, event);
}

static u8 sim5_check(struct sim5_qp *qp, const u32 *qpc, u8 state)
{
	struct sim5_hca *hca = qp->object.hca;
	u8 counters = MLX5_GET(qpc, qpc, counter_set_id), mtu = MLX5_GET(qpc, qpc, mtu);

	if (!sim5_find(hca, SIM5_PD, MLX5_GET(qpc, qpc, pd)) ||
	    (counters != sim5_qpc(qp, counter_set_id) && counters &&
	     !sim5_find(hca, SIM5_COUNTERS, counters)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (state == MLX5_QP_STATE_RTR && (mtu < IB_MTU_256 || mtu > IB_MTU_4096))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return MLX5_CMD_STAT_OK;
}

/* All transitions that have attributes have one layout. */
static u8 sim5_take_attributes(struct sim5_qp *qp, const struct sim5_command *command, u8 state)
{
	u32 options = MLX5_GET(rst2init_qp_in, command->in, opt_param_mask);
	const void *given = MLX5_ADDR_OF(rst2init_qp_in, command->in, qpc);
	u32 qpc[MLX5_ST_SZ_DW(qpc)];
	u8 status;
	int i;

	memcpy(qpc, qp->context, sizeof(qpc));
	for (i = 0; i < ARRAY_SIZE(sim5_attributes); i++) {
		if (sim5_attributes[i].opcode == command->opcode ||
		    sim5_attributes[i].option & options)
			sim5_copy_field(qpc, given, sim5_attributes[i].field);
	}
	status = sim5_check(qp, qpc, state);
	if (status)
		return status;

	memcpy(qp->context, qpc, sizeof(qpc));
	sim5_disuse(&qp->object, SIM5_PD);
	sim5_use(&qp->object, SIM5_PD, sim5_qpc(qp, pd));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_modify_qp(struct sim5_command *command)
{
	const struct sim5_transition *transition = sim5_transitions;
	struct sim5_qp *qp = to_qp(command->object);
	struct sim5_requester *requester = &qp->requester;
	u8 status;

	while (transition->opcode != command->opcode)
		transition++;
	if (!(transition->from & BIT(sim5_qpc(qp, state))))
		return MLX5_CMD_STAT_BAD_QP_STATE_ERR;

	if (transition->to == MLX5_QP_STATE_RST) {
		sim5_reset(qp);
		return MLX5_CMD_STAT_OK;
	}
	if (transition->to == MLX5_QP_STATE_ERR) {
		sim5_break_qp(qp, 0);
		return MLX5_CMD_STAT_OK;
	}

	status = sim5_take_attributes(qp, command, transition->to);
	if (status)
		return status;

	if (command->opcode == MLX5_CMD_OP_INIT2RTR_QP) {
		qp->responder.psn = sim5_qpc(qp, next_rcv_psn);
		list_add_tail(&qp->list, &command->hca->qps);
	}
	if (command->opcode == MLX5_CMD_OP_RTR2RTS_QP)
		requester->unused = sim5_qpc(qp, next_send_psn);
	if (transition->to == MLX5_QP_STATE_RTS && command->opcode != MLX5_CMD_OP_RTS2RTS_QP) {
		requester->acked = requester->unused;
		requester->next = requester->unused;
		requester->unsent = requester->unused;
	}
	sim5_set_state(qp, transition->to);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_qp(struct sim5_command *command)
{
	void *qpc = MLX5_ADDR_OF(query_qp_out, command->out, qpc);
	struct sim5_qp *qp = to_qp(command->object);

	memcpy(qpc, qp->context, sizeof(qp->context));
	MLX5_SET(qpc, qpc, next_send_psn, qp->requester.next);
	MLX5_SET(qpc, qpc, last_acked_psn, qp->requester.acked - 1);
	MLX5_SET(qpc, qpc, cur_retry_count,
		 max_t(int, sim5_qpc(qp, retry_count) - qp->requester.retries, 0));
	MLX5_SET(qpc, qpc, cur_rnr_retry,
		 max_t(int, sim5_qpc(qp, rnr_retry) - qp->requester.rnr_retries, 0));
	MLX5_SET(qpc, qpc, next_rcv_psn, qp->responder.psn);
	MLX5_SET(qpc, qpc, rmsn, qp->responder.msn);
	MLX5_SET(qpc, qpc, hw_sq_wqebb_counter, qp->requester.finished);
	MLX5_SET(qpc, qpc, hw_rq_counter, qp->responder.taken);
	if (qp->records) {
		MLX5_SET(qpc, qpc, sw_sq_wqebb_counter, sim5_doorbell(qp->records + MLX5_SND_DBR));
		MLX5_SET(qpc, qpc, sw_rq_counter, sim5_doorbell(qp->records + MLX5_RCV_DBR));
	}
	return MLX5_CMD_STAT_OK;
}
