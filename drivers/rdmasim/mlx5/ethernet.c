// SPDX-License-Identifier: GPL-2.0
/*
 * An Ethernet port, which has no cable. Its receive queues, their tables and
 * what spreads packets over those can be made, and nothing arrives in them.
 */

#include "hca.h"

#define SIM5_ETHERNET_GUID	0x0200c9fffe000000ULL

struct sim5_rq {
	struct sim5_object object;
	u8 state;
};

const struct sim5_kind sim5_rqs = { "receive queue", SIM5_RQ, 1, U16_MAX, sizeof(struct sim5_rq) };
const struct sim5_kind sim5_rq_tables = { "table of receive queues", SIM5_RQ_TABLE, 1, U16_MAX };
const struct sim5_kind sim5_tirs = { "TIR", SIM5_TIR, 1, U16_MAX };

u8 sim5_query_ethernet_port(struct sim5_command *command)
{
	void *out = MLX5_ADDR_OF(query_nic_vport_context_out, command->out, nic_vport_context);
	u64 guid = SIM5_ETHERNET_GUID + command->hca->number;

	MLX5_SET64(nic_vport_context, out, system_image_guid, guid);
	MLX5_SET64(nic_vport_context, out, node_guid, guid);
	MLX5_SET(nic_vport_context, out, mtu, ETH_DATA_LEN);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_create_rq(struct sim5_command *command)
{
	const void *rqc = MLX5_ADDR_OF(create_rq_in, command->in, ctx);

	if (!sim5_use(command->object, SIM5_CQ, MLX5_GET(rqc, rqc, cqn)) ||
	    !sim5_use(command->object, SIM5_PD, MLX5_GET(rqc, rqc, wq.pd)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	return MLX5_CMD_STAT_OK;
}

u8 sim5_modify_rq(struct sim5_command *command)
{
	struct sim5_rq *rq = container_of(command->object, struct sim5_rq, object);

	if (MLX5_GET(modify_rq_in, command->in, rq_state) != rq->state)
		return MLX5_CMD_STAT_BAD_RES_STATE_ERR;

	rq->state = MLX5_GET(modify_rq_in, command->in, ctx.state);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_create_rq_table(struct sim5_command *command)
{
	const void *rqtc = MLX5_ADDR_OF(create_rqt_in, command->in, rqt_context);
	const __be32 *numbers = MLX5_ADDR_OF(rqtc, rqtc, rq_num);
	u32 count = MLX5_GET(rqtc, rqtc, rqt_actual_size);

	if ((void *)(numbers + count) > command->in + command->in_size)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;
	while (count--) {
		if (!sim5_find(command->hca, SIM5_RQ, be32_to_cpu(numbers[count])))
			return MLX5_CMD_STAT_BAD_RES_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

u8 sim5_create_tir(struct sim5_command *command)
{
	const void *tirc = MLX5_ADDR_OF(create_tir_in, command->in, ctx);
	bool found = MLX5_GET(tirc, tirc, disp_type) == MLX5_TIRC_DISP_TYPE_DIRECT ?
		     sim5_use(command->object, SIM5_RQ, MLX5_GET(tirc, tirc, inline_rqn)) :
		     sim5_use(command->object, SIM5_RQ_TABLE, MLX5_GET(tirc, tirc, indirect_table));

	if (!found || !sim5_use(command->object, SIM5_DOMAIN, MLX5_GET(tirc, tirc, transport_domain)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	return MLX5_CMD_STAT_OK;
}
