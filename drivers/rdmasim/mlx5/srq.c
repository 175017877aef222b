// SPDX-License-Identifier: GPL-2.0
/* Shared receive queues: the RMP, which is the plain one, and that of XRC. */

#include "hca.h"

/* Each request starts with 16 bytes, which name the one that follows it. */
struct sim5_link {
	__be16 reserved;
	__be16 next;
	u8 rest[12];
};

struct sim5_srq {
	struct sim5_object object;
	union {
		u32 rmp[MLX5_ST_SZ_DW(rmpc)];
		u32 xrc[MLX5_ST_SZ_DW(xrc_srqc)];
	};
	struct sim5_buffer buffer;
	const __be32 *record;
	u8 log_size, log_stride;
	u16 taken, next;
	u16 limit;		/* zero unless it is armed */
};

static struct sim5_srq *to_srq(struct sim5_object *object)
{
	return container_of(object, struct sim5_srq, object);
}

static void sim5_release_srq(struct sim5_object *object)
{
	sim5_buffer_release(&to_srq(object)->buffer);
}

const struct sim5_kind sim5_srqs = {
	"SRQ", SIM5_SRQ, 1, BIT(SIM5_LOG_OBJECTS) - 1, sizeof(struct sim5_srq), sim5_release_srq
};

static bool sim5_is_xrc(const struct sim5_srq *srq)
{
	return srq->object.made_by == MLX5_CMD_OP_CREATE_XRC_SRQ;
}

static u8 sim5_take_queue(struct sim5_command *command, u64 record, const __be64 *pages,
			  u8 log_page_size, u32 page_offset)
{
	struct sim5_srq *srq = to_srq(command->object);

	srq->record = sim5_host(record & ~3ULL, false);
	if (!srq->record || srq->log_size > SIM5_LOG_WORK_QUEUE || srq->log_stride < 4 ||
	    BIT(srq->log_stride) > SIM5_RECEIVE_SEGMENTS * sizeof(struct mlx5_wqe_data_seg))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return sim5_buffer_take(&srq->buffer, command, pages, log_page_size, page_offset,
				BIT(srq->log_size + srq->log_stride));
}

u8 sim5_create_rmp(struct sim5_command *command)
{
	const void *rmpc = MLX5_ADDR_OF(create_rmp_in, command->in, ctx);
	const void *wq = MLX5_ADDR_OF(rmpc, rmpc, wq);
	struct sim5_srq *srq = to_srq(command->object);

	memcpy(srq->rmp, rmpc, sizeof(srq->rmp));
	if (!sim5_use(&srq->object, SIM5_PD, MLX5_GET(wq, wq, pd)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (MLX5_GET(wq, wq, dbr_umem_valid))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	srq->log_size = MLX5_GET(wq, wq, log_wq_sz);
	srq->log_stride = MLX5_GET(wq, wq, log_wq_stride);
	return sim5_take_queue(command, MLX5_GET64(wq, wq, dbr_addr), MLX5_ADDR_OF(wq, wq, pas),
			       MLX5_GET(wq, wq, log_wq_pg_sz), MLX5_GET(wq, wq, page_offset));
}

u8 sim5_create_xrc_srq(struct sim5_command *command)
{
	struct sim5_srq *srq = to_srq(command->object);
	u32 *srqc = srq->xrc;

	memcpy(srqc, MLX5_ADDR_OF(create_xrc_srq_in, command->in, xrc_srq_context_entry),
	       sizeof(srq->xrc));
	if (!sim5_use(&srq->object, SIM5_PD, MLX5_GET(xrc_srqc, srqc, pd)) ||
	    !sim5_use(&srq->object, SIM5_XRCD, MLX5_GET(xrc_srqc, srqc, xrcd)) ||
	    !sim5_use(&srq->object, SIM5_CQ, MLX5_GET(xrc_srqc, srqc, cqn)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (MLX5_GET(xrc_srqc, srqc, dbr_umem_valid))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	srq->log_size = MLX5_GET(xrc_srqc, srqc, log_xrc_srq_size);
	srq->log_stride = MLX5_GET(xrc_srqc, srqc, log_rq_stride) + 4;
	return sim5_take_queue(command, MLX5_GET64(srqc, srqc, dbr_addr),
			       MLX5_ADDR_OF(create_xrc_srq_in, command->in, pas),
			       MLX5_GET(xrc_srqc, srqc, log_page_size),
			       MLX5_GET(xrc_srqc, srqc, page_offset));
}

static u8 sim5_arm(struct sim5_srq *srq, bool xrc, u16 limit)
{
	if (sim5_is_xrc(srq) != xrc)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (limit >= BIT(srq->log_size))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	srq->limit = limit;
	return MLX5_CMD_STAT_OK;
}

u8 sim5_modify_rmp(struct sim5_command *command)
{
	struct sim5_srq *srq = to_srq(command->object);

	return sim5_arm(srq, false, MLX5_GET(modify_rmp_in, command->in, bitmask.lwm) ?
				    MLX5_GET(modify_rmp_in, command->in, ctx.wq.lwm) : srq->limit);
}

u8 sim5_arm_xrc_srq(struct sim5_command *command)
{
	return sim5_arm(to_srq(command->object), true, MLX5_GET(arm_xrc_srq_in, command->in, lwm));
}

u8 sim5_query_rmp(struct sim5_command *command)
{
	struct sim5_srq *srq = to_srq(command->object);

	if (sim5_is_xrc(srq))
		return MLX5_CMD_STAT_BAD_RES_ERR;

	MLX5_SET(rmpc, srq->rmp, wq.lwm, srq->limit);
	MLX5_SET(rmpc, srq->rmp, wq.hw_counter, srq->taken);
	memcpy(MLX5_ADDR_OF(query_rmp_out, command->out, rmp_context), srq->rmp, sizeof(srq->rmp));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_xrc_srq(struct sim5_command *command)
{
	struct sim5_srq *srq = to_srq(command->object);

	if (!sim5_is_xrc(srq))
		return MLX5_CMD_STAT_BAD_RES_ERR;

	MLX5_SET(xrc_srqc, srq->xrc, lwm, srq->limit);
	memcpy(MLX5_ADDR_OF(query_xrc_srq_out, command->out, xrc_srq_context_entry), srq->xrc,
	       sizeof(srq->xrc));
	return MLX5_CMD_STAT_OK;
}

/* Of any receive queue */
void sim5_read_receive(struct sim5_receive *receive, const struct sim5_buffer *buffer, u32 offset,
		       u32 size)
{
	const struct mlx5_wqe_data_seg *segment;

	for (receive->count = 0; receive->count < size / sizeof(*segment); receive->count++) {
		segment = sim5_buffer_at(buffer, offset + receive->count * sizeof(*segment));
		if (be32_to_cpu(segment->lkey) == SIM5_LAST_SEGMENT_KEY)
			break;
		receive->segments[receive->count] = *segment;
	}
	receive->taken = true;
}

/* Returns whether @xrcd has such an SRQ, whose PD then rules a peer's request. */
bool sim5_xrc_srq(struct sim5_hca *hca, u32 srqn, u32 xrcd, u32 *pd)
{
	struct sim5_srq *srq = sim5_find(hca, SIM5_SRQ, srqn);

	if (!srq || !sim5_is_xrc(srq) || MLX5_GET(xrc_srqc, srq->xrc, xrcd) != xrcd)
		return false;

	*pd = MLX5_GET(xrc_srqc, srq->xrc, pd);
	return true;
}

/* Returns whether there was a request. What @receive has of its QP stays, unless XRC has its own. */
bool sim5_take_shared(struct sim5_hca *hca, u32 srqn, struct sim5_receive *receive)
{
	struct sim5_srq *srq = sim5_find(hca, SIM5_SRQ, srqn);
	u16 waiting = sim5_doorbell(srq->record) - srq->taken;
	u32 offset = srq->next << srq->log_stride;
	const struct sim5_link *link = sim5_buffer_at(&srq->buffer, offset);

	if (!waiting)
		return false;

	sim5_read_receive(receive, &srq->buffer, offset + sizeof(*link),
			  BIT(srq->log_stride) - sizeof(*link));
	receive->counter = srq->next;
	if (sim5_is_xrc(srq)) {
		receive->pd = MLX5_GET(xrc_srqc, srq->xrc, pd);
		receive->cqn = MLX5_GET(xrc_srqc, srq->xrc, cqn);
		receive->tag = MLX5_GET(xrc_srqc, srq->xrc, user_index);
	} else {
		receive->pd = MLX5_GET(rmpc, srq->rmp, wq.pd);
	}
	if (receive->tag == SIM5_MASK)
		receive->tag = srqn;

	srq->next = be16_to_cpu(link->next) % BIT(srq->log_size);
	srq->taken++;
	if (waiting <= srq->limit) {
		srq->limit = 0;
		sim5_announce_for(&srq->object, MLX5_EVENT_TYPE_SRQ_RQ_LIMIT);
	}
	return true;
}
