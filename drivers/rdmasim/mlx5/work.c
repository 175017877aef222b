// SPDX-License-Identifier: GPL-2.0
/* Requests of a send queue, from the WQE to the completion. */

#include "qp.h"

#define SIM5_SEGMENT		16
#define SIM5_OWN_QKEY		BIT(31)

static const u16 sim5_works[] = {
	[MLX5_OPCODE_SEND] = SIM5_SEND,
	[MLX5_OPCODE_SEND_IMM] = SIM5_SEND | SIM5_IMMEDIATE,
	[MLX5_OPCODE_SEND_INVAL] = SIM5_SEND | SIM5_INVALIDATE,
	[MLX5_OPCODE_RDMA_WRITE] = SIM5_WRITE,
	[MLX5_OPCODE_RDMA_WRITE_IMM] = SIM5_WRITE | SIM5_IMMEDIATE,
	[MLX5_OPCODE_RDMA_READ] = SIM5_READ,
	[MLX5_OPCODE_ATOMIC_CS] = SIM5_ATOMIC,
	[MLX5_OPCODE_ATOMIC_FA] = SIM5_ATOMIC,
};

/* The next segment, or NULL if the WQE ends before it */
static const void *sim5_segment(struct sim5_work *work, u32 size)
{
	if (work->data_size < size)
		return NULL;

	work->data += size;
	work->data_size -= size;
	return work->data - size;
}

static bool sim5_read_destination(const struct sim5_qp *qp, struct sim5_work *work)
{
	struct sim5_message *headers = &work->headers;
	const struct mlx5_wqe_xrc_seg *xrc;

	headers->qpn = sim5_qpc(qp, remote_qpn);
	if (qp->transport == SIM5_XRC) {
		xrc = sim5_segment(work, sizeof(*xrc));
		if (!xrc)
			return false;
		headers->srqn = be32_to_cpu(xrc->xrc_srqn) & SIM5_MASK;
	}
	if (qp->transport != IB_OPCODE_UD)
		return true;

	work->av = sim5_segment(work, sizeof(*work->av));
	if (!work->av)
		return false;
	headers->qpn = be32_to_cpu(work->av->dqp_dct);
	headers->qkey = be32_to_cpu(work->av->key.qkey.qkey);
	if (headers->qkey & SIM5_OWN_QKEY)
		headers->qkey = sim5_qpc(qp, q_key);
	headers->source_qpn = sim5_qpc(qp, st) == MLX5_QP_ST_QP0 ? 0 :
			      sim5_qpc(qp, st) == MLX5_QP_ST_QP1 ? 1 :
			      sim5_qpc(qp, deth_sqpn) ?: qp->object.number;
	return true;
}

static bool sim5_read_remote(struct sim5_work *work)
{
	const struct mlx5_wqe_atomic_seg *atomic;
	const struct mlx5_wqe_raddr_seg *remote;

	if (work->traits & SIM5_SEND)
		return true;

	remote = sim5_segment(work, sizeof(*remote));
	if (!remote)
		return false;
	work->headers.address = be64_to_cpu(remote->raddr);
	work->headers.rkey = be32_to_cpu(remote->rkey);
	if (!(work->traits & SIM5_ATOMIC))
		return true;

	atomic = sim5_segment(work, sizeof(*atomic));
	if (!atomic)
		return false;
	work->headers.swap = be64_to_cpu(atomic->swap_add);
	work->headers.compare = be64_to_cpu(atomic->compare);
	return true;
}

static u8 sim5_read_data(const struct sim5_qp *qp, struct sim5_work *work)
{
	const struct mlx5_wqe_data_seg *segment = work->data;
	u64 length = 0;

	work->is_inline = work->data_size && be32_to_cpu(segment->byte_count) & MLX5_INLINE_SEG;
	if (work->is_inline) {
		length = be32_to_cpu(segment->byte_count) & ~MLX5_INLINE_SEG;
		sim5_segment(work, sizeof(struct mlx5_wqe_inline_seg));
		if (length > work->data_size || work->traits & (SIM5_READ | SIM5_ATOMIC))
			return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	} else {
		for (; (void *)segment < work->data + work->data_size; segment++)
			length += sim5_segment_size(segment);
	}

	if (length > (work->av ? sim5_mtu(qp) : BIT(SIM5_LOG_MESSAGE)) ||
	    (work->traits & SIM5_ATOMIC && length != sizeof(u64)))
		return MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR;
	work->length = length;
	return 0;
}

/* Returns the syndrome of a request that cannot be carried out. */
static u8 sim5_read_work(const struct sim5_qp *qp, struct sim5_work *work)
{
	const struct mlx5_wqe_ctrl_seg *control = sim5_segment(work, sizeof(*control));

	if (!control || be32_to_cpu(control->qpn_ds) >> 8 != qp->object.number ||
	    (u16)(be32_to_cpu(control->opmod_idx_opcode) >> 8) != work->counter)
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	if (work->opcode == MLX5_OPCODE_NOP || work->opcode == MLX5_OPCODE_UMR)
		return 0;

	if (work->opcode < ARRAY_SIZE(sim5_works))
		work->traits = sim5_works[work->opcode];
	if (!work->traits || sim5_qpc(qp, st) == MLX5_QP_ST_REG_UMR ||
	    sim5_opcode(qp->transport, work->traits | SIM5_FIRST | SIM5_LAST) < 0 ||
	    !sim5_read_destination(qp, work) || !sim5_read_remote(work))
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;

	work->headers.immediate = be32_to_cpu(control->imm);
	return sim5_read_data(qp, work);
}

static const void *sim5_block(const struct sim5_qp *qp, u16 counter)
{
	u32 index = counter % BIT(sim5_qpc(qp, log_sq_size));

	return sim5_buffer_at(&qp->buffer, sim5_receive_queue_size(qp) + index * MLX5_SEND_WQE_BB);
}

static u32 sim5_size_of(const struct mlx5_wqe_ctrl_seg *control)
{
	return (be32_to_cpu(control->qpn_ds) & MLX5_WQE_CTRL_DS_MASK) * SIM5_SEGMENT;
}

static u32 sim5_blocks_for(u32 size)
{
	return DIV_ROUND_UP(size, MLX5_SEND_WQE_BB) ?: 1;
}

/* Adds the next request that the host has posted to the requester's, and gives it its PSNs. */
struct sim5_work *sim5_fetch(struct sim5_qp *qp)
{
	struct sim5_requester *requester = &qp->requester;
	struct sim5_work *work;
	u32 size, blocks, i;

	if (sim5_qpc(qp, no_sq) ||
	    (s16)(sim5_doorbell(qp->records + MLX5_SND_DBR) - requester->fetched - 1) < 0)
		return NULL;

	size = sim5_size_of(sim5_block(qp, requester->fetched));
	blocks = sim5_blocks_for(size);
	work = kzalloc(sizeof(*work) + blocks * MLX5_SEND_WQE_BB, GFP_KERNEL);
	if (!work)
		return NULL;

	work->counter = requester->fetched;
	for (i = 0; i < blocks; i++)
		memcpy((void *)work->control + i * MLX5_SEND_WQE_BB,
		       sim5_block(qp, requester->fetched++), MLX5_SEND_WQE_BB);
	work->opcode = be32_to_cpu(work->control->opmod_idx_opcode);
	work->data = work->control;
	work->data_size = size;
	work->syndrome = sim5_read_work(qp, work);
	if (work->traits && !work->syndrome)
		work->packets = DIV_ROUND_UP(work->length, sim5_mtu(qp)) ?: 1;

	work->psn = requester->unused;
	requester->unused += work->packets;
	requester->count++;
	list_add_tail(&work->list, &requester->works);
	return work;
}

/* Gathers or scatters, by @right. Returns the syndrome of a completion. */
u8 sim5_reach_work(const struct sim5_qp *qp, const struct sim5_work *work, u32 offset, void *data,
		   u32 size, u8 right)
{
	if (!work->is_inline)
		return sim5_reach_list(sim5_access_of(qp, sim5_qpc(qp, pd), right), work->data,
				       work->data_size / SIM5_SEGMENT, offset, data, size);

	memcpy(data, work->data + offset, size);
	return 0;
}

static void sim5_count_failure(struct sim5_qp *qp, u8 syndrome)
{
	sim5_count(qp, req_cqe_error);
	if (syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR)
		sim5_count(qp, req_cqe_flush_error);
	if (syndrome == MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR)
		sim5_count(qp, req_remote_access_errors);
	if (syndrome == MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR)
		sim5_count(qp, req_remote_invalid_request);
	if (syndrome == MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR)
		sim5_count(qp, req_transport_retries_exceeded);
}

/* @work is the oldest. If it has failed, an unreliable QP stops sending, and a reliable one stops. */
void sim5_finish(struct sim5_qp *qp, struct sim5_work *work, u8 syndrome)
{
	struct mlx5_cqe64 entry = {
		.srqn = cpu_to_be32(sim5_qpc(qp, user_index)),
		.byte_cnt = cpu_to_be32(work->length),
		.sop_drop_qpn = cpu_to_be32(work->opcode << 24),
		.wqe_counter = cpu_to_be16(work->counter),
		.op_own = MLX5_CQE_REQ << 4,
	};

	if (syndrome)
		sim5_count_failure(qp, syndrome);
	if (syndrome && sim5_is_reliable(qp))
		sim5_break_qp(qp, 0);
	else if (syndrome && sim5_qpc(qp, state) == MLX5_QP_STATE_RTS)
		MLX5_SET(qpc, qp->context, state, MLX5_QP_STATE_SQER);
	if (syndrome || work->control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
		sim5_report(qp, sim5_qpc(qp, cqn_snd), &entry, syndrome, false);

	qp->requester.finished = work->counter + sim5_blocks_for(sim5_size_of(work->control));
	qp->requester.count--;
	list_del(&work->list);
	kfree(work);
}
