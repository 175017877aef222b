// SPDX-License-Identifier: GPL-2.0
/* Completion queues. */

#include "hca.h"

#define SIM5_CONSUMER_RECORD	0
#define SIM5_ARM_RECORD		1
#define SIM5_EVENTS_SHIFT	28
/*
 * The model sees no store to a UAR, and a first request to be notified looks
 * like a record that nobody has written. So it leaves this in one that it has read.
 */
#define SIM5_NO_REQUEST		((__force __be32)U32_MAX)

struct sim5_cq {
	struct sim5_object object;
	u32 context[MLX5_ST_SZ_DW(cqc)];
	struct sim5_buffer buffer;
	__be32 *records;
	struct list_head list;
	u32 produced;
	u32 solicited;		/* what @produced was after the last such entry */
	bool armed;
	u32 request;		/* that armed it */
	u8 events;
};

static struct sim5_cq *to_cq(struct sim5_object *object)
{
	return container_of(object, struct sim5_cq, object);
}

static void sim5_release_cq(struct sim5_object *object)
{
	list_del(&to_cq(object)->list);
	sim5_buffer_release(&to_cq(object)->buffer);
}

const struct sim5_kind sim5_cqs = {
	"CQ", SIM5_CQ, 1, BIT(SIM5_LOG_OBJECTS) - 1, sizeof(struct sim5_cq), sim5_release_cq
};

static u32 sim5_cq_size(const void *cqc)
{
	return BIT(MLX5_GET(cqc, cqc, log_cq_size));
}

static u32 sim5_cq_stride(const void *cqc)
{
	return MLX5_GET(cqc, cqc, cqe_sz) == CQE_STRIDE_64 ? 64 : 128;
}

static u32 sim5_unpolled(const struct sim5_cq *cq)
{
	return (cq->produced - sim5_doorbell(cq->records + SIM5_CONSUMER_RECORD)) & SIM5_MASK;
}

static u8 sim5_take_entries(struct sim5_buffer *buffer, const struct sim5_command *command,
			    const void *cqc, const __be64 *pages)
{
	if (MLX5_GET(cqc, cqc, log_cq_size) > SIM5_LOG_CQ)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	return sim5_buffer_take(buffer, command, pages, MLX5_GET(cqc, cqc, log_page_size),
				MLX5_GET(cqc, cqc, page_offset),
				sim5_cq_size(cqc) * sim5_cq_stride(cqc));
}

u8 sim5_create_cq(struct sim5_command *command)
{
	struct sim5_cq *cq = to_cq(command->object);
	u32 *cqc = cq->context;

	INIT_LIST_HEAD(&cq->list);
	memcpy(cqc, MLX5_ADDR_OF(create_cq_in, command->in, cq_context), sizeof(cq->context));
	cq->records = sim5_host(MLX5_GET64(cqc, cqc, dbr_addr) & ~7ULL, true);
	if (!cq->records || MLX5_GET(cqc, cqc, status) || MLX5_GET(cqc, cqc, dbr_umem_valid))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (!sim5_find(command->hca, SIM5_UAR, MLX5_GET(cqc, cqc, uar_page)) ||
	    !sim5_use(&cq->object, SIM5_EQ, MLX5_GET(cqc, cqc, c_eqn_or_apu_element)))
		return MLX5_CMD_STAT_BAD_RES_ERR;

	WRITE_ONCE(cq->records[SIM5_ARM_RECORD], SIM5_NO_REQUEST);
	return sim5_take_entries(&cq->buffer, command, cqc,
				 MLX5_ADDR_OF(create_cq_in, command->in, pas));
}

static void sim5_put_entry(struct sim5_cq *cq, const struct mlx5_cqe64 *entry)
{
	u32 size = sim5_cq_size(cq->context), stride = sim5_cq_stride(cq->context);
	struct mlx5_cqe64 *place;

	place = sim5_buffer_at(&cq->buffer, (cq->produced % size + 1) * stride - sizeof(*place));
	memcpy(place, entry, offsetof(struct mlx5_cqe64, op_own));
	/* The owner's bit hands the rest over. */
	dma_wmb();
	WRITE_ONCE(place->op_own, entry->op_own | (cq->produced++ & size ? MLX5_CQE_OWNER_MASK : 0));
}

/* A last entry in the old buffer tells the driver to move the others to the new one. */
static u8 sim5_resize_cq(struct sim5_cq *cq, const struct sim5_command *command, const void *cqc)
{
	struct mlx5_cqe64 last = { .op_own = MLX5_CQE_RESIZE_CQ << 4 };
	struct sim5_buffer buffer = {};
	u8 status;

	if (sim5_unpolled(cq) >= min(sim5_cq_size(cqc), sim5_cq_size(cq->context)))
		return MLX5_CMD_STAT_BAD_SIZE_OUTS_CQES_ERR;

	status = sim5_take_entries(&buffer, command, cqc,
				   MLX5_ADDR_OF(modify_cq_in, command->in, pas));
	if (!status) {
		sim5_put_entry(cq, &last);
		swap(cq->buffer, buffer);
		MLX5_SET(cqc, cq->context, cqe_sz, MLX5_GET(cqc, cqc, cqe_sz));
		MLX5_SET(cqc, cq->context, log_cq_size, MLX5_GET(cqc, cqc, log_cq_size));
		MLX5_SET(cqc, cq->context, log_page_size, MLX5_GET(cqc, cqc, log_page_size));
		MLX5_SET(cqc, cq->context, page_offset, MLX5_GET(cqc, cqc, page_offset));
	}
	sim5_buffer_release(&buffer);
	return status;
}

u8 sim5_modify_cq(struct sim5_command *command)
{
	const void *cqc = MLX5_ADDR_OF(modify_cq_in, command->in, cq_context);
	u32 chosen = be32_to_cpup(MLX5_ADDR_OF(modify_cq_in, command->in,
					       modify_field_select_resize_field_select));
	struct sim5_cq *cq = to_cq(command->object);

	if (MLX5_GET(cqc, cq->context, status))
		return MLX5_CMD_STAT_BAD_RES_STATE_ERR;
	if (command->modifier == MLX5_CQ_OPMOD_RESIZE)
		return sim5_resize_cq(cq, command, cqc);

	if (chosen & MLX5_CQ_MODIFY_PERIOD)
		MLX5_SET(cqc, cq->context, cq_period, MLX5_GET(cqc, cqc, cq_period));
	if (chosen & MLX5_CQ_MODIFY_COUNT)
		MLX5_SET(cqc, cq->context, cq_max_count, MLX5_GET(cqc, cqc, cq_max_count));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_cq(struct sim5_command *command)
{
	struct sim5_cq *cq = to_cq(command->object);

	MLX5_SET(cqc, cq->context, producer_counter, cq->produced);
	MLX5_SET(cqc, cq->context, consumer_counter, cq->produced - sim5_unpolled(cq));
	MLX5_SET(cqc, cq->context, last_solicit_index, cq->solicited);
	memcpy(MLX5_ADDR_OF(query_cq_out, command->out, cq_context), cq->context,
	       sizeof(cq->context));
	return MLX5_CMD_STAT_OK;
}

/* @syndrome is one of MLX5_CQ_ERROR_SYNDROME_*. */
void sim5_break_cq(struct sim5_object *object, u8 syndrome)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_CQ_ERROR };

	MLX5_SET(cqc, to_cq(object)->context, status,
		 syndrome == MLX5_CQ_ERROR_SYNDROME_CQ_OVERRUN ? MLX5_CQC_STATUS_CQ_OVERFLOW :
								 MLX5_CQC_STATUS_CQ_WRITE_FAIL);
	event.data.cq_err.cqn = cpu_to_be32(object->number);
	event.data.cq_err.syndrome = syndrome;
	sim5_announce(object->hca, &event);
}

/* Returns whether the CQ has taken @entry. */
bool sim5_complete(struct sim5_hca *hca, u32 cqn, struct mlx5_cqe64 *entry, bool solicited)
{
	struct sim5_cq *cq = sim5_find(hca, SIM5_CQ, cqn);

	if (!cq || MLX5_GET(cqc, cq->context, status))
		return false;
	if (!MLX5_GET(cqc, cq->context, oi) && sim5_unpolled(cq) >= sim5_cq_size(cq->context)) {
		sim5_break_cq(&cq->object, MLX5_CQ_ERROR_SYNDROME_CQ_OVERRUN);
		return false;
	}

	sim5_put_entry(cq, entry);
	if (solicited)
		cq->solicited = cq->produced;
	list_move_tail(&cq->list, &hca->cqs);
	return true;
}

/*
 * A request names the entries that its maker has polled, and any later one
 * answers it. It counts only if its maker has heard of every earlier event.
 */
static bool sim5_is_due(struct sim5_cq *cq)
{
	__be32 *record = cq->records + SIM5_ARM_RECORD;
	u32 request;

	if (sim5_doorbell(record) != be32_to_cpu(SIM5_NO_REQUEST)) {
		request = be32_to_cpu((__force __be32)xchg((u32 *)record, U32_MAX));
		if (request >> SIM5_EVENTS_SHIFT == cq->events % 4) {
			cq->request = request;
			cq->armed = true;
		}
	}
	return cq->armed &&
	       sim5_ahead(cq->request & MLX5_CQ_DB_REQ_NOT_SOL ? cq->solicited : cq->produced,
			  cq->request) > 0;
}

/* Returns whether there was a completion event. */
bool sim5_notify(struct sim5_hca *hca)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_COMP };
	struct sim5_cq *cq, *next;
	bool any = false;

	list_for_each_entry_safe(cq, next, &hca->cqs, list) {
		if (sim5_is_due(cq)) {
			cq->armed = false;
			cq->events++;
			MLX5_SET(cqc, cq->context, last_notified_index, cq->produced);
			event.data.comp.cqn = cpu_to_be32(cq->object.number);
			sim5_post_event(hca, MLX5_GET(cqc, cq->context, c_eqn_or_apu_element),
					&event);
			any = true;
		}
		if (!sim5_unpolled(cq))
			list_del_init(&cq->list);
	}
	return any;
}
