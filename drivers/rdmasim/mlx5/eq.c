// SPDX-License-Identifier: GPL-2.0
/*
 * Event queues. All of them are armed through one word of a UAR, where one
 * store hides another, so the model interrupts for every event instead.
 */

#include "hca.h"

/* The driver's handlers take twice as many at a time. */
#define SIM5_SURELY_TAKEN	64

struct sim5_eq {
	struct sim5_object object;
	u32 context[MLX5_ST_SZ_DW(eqc)];
	u64 types[4];
	struct sim5_buffer buffer;
	u32 produced;
	unsigned int recent;	/* events that the driver may not have reached */
};

static struct sim5_eq *to_eq(struct sim5_object *object)
{
	return container_of(object, struct sim5_eq, object);
}

static void sim5_release_eq(struct sim5_object *object)
{
	sim5_buffer_release(&to_eq(object)->buffer);
}

const struct sim5_kind sim5_eqs = {
	"EQ", SIM5_EQ, 1, U8_MAX, sizeof(struct sim5_eq), sim5_release_eq
};

u8 sim5_create_eq(struct sim5_command *command)
{
	const __be64 *types = MLX5_ADDR_OF(create_eq_in, command->in, event_bitmask);
	struct sim5_eq *eq = to_eq(command->object);
	u32 *eqc = eq->context;
	int i;

	memcpy(eqc, MLX5_ADDR_OF(create_eq_in, command->in, eq_context_entry), sizeof(eq->context));
	if (MLX5_GET(eqc, eqc, log_eq_size) > SIM5_LOG_EQ || MLX5_GET(eqc, eqc, intr) >= SIM5_VECTORS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (!sim5_find(command->hca, SIM5_UAR, MLX5_GET(eqc, eqc, uar_page)))
		return MLX5_CMD_STAT_BAD_RES_ERR;

	for (i = 0; i < ARRAY_SIZE(eq->types); i++)
		eq->types[i] = be64_to_cpu(types[i]);
	return sim5_buffer_take(&eq->buffer, command, MLX5_ADDR_OF(create_eq_in, command->in, pas),
				MLX5_GET(eqc, eqc, log_page_size), MLX5_GET(eqc, eqc, page_offset),
				sizeof(struct mlx5_eqe) << MLX5_GET(eqc, eqc, log_eq_size));
}

u8 sim5_query_eq(struct sim5_command *command)
{
	struct sim5_eq *eq = to_eq(command->object);

	MLX5_SET(eqc, eq->context, producer_counter, eq->produced);
	memcpy(MLX5_ADDR_OF(query_eq_out, command->out, eq_context_entry), eq->context,
	       sizeof(eq->context));
	MLX5_SET64(query_eq_out, command->out, event_bitmask, eq->types[0]);
	return MLX5_CMD_STAT_OK;
}

static void sim5_raise_vector(struct sim5_eq *eq)
{
	__set_bit(MLX5_GET(eqc, eq->context, intr), eq->object.hca->function.pending);
}

void sim5_post_event(struct sim5_hca *hca, u32 eqn, struct mlx5_eqe *event)
{
	struct sim5_eq *eq = sim5_find(hca, SIM5_EQ, eqn);
	u32 size = BIT(MLX5_GET(eqc, eq->context, log_eq_size));
	struct mlx5_eqe *entry = sim5_buffer_at(&eq->buffer, eq->produced % size * sizeof(*entry));

	memcpy(entry, event, offsetof(struct mlx5_eqe, owner));
	/* The owner's bit hands the rest over. */
	dma_wmb();
	WRITE_ONCE(entry->owner, !!(eq->produced++ & size));
	eq->recent++;
	sim5_raise_vector(eq);
}

static struct sim5_eq *sim5_listener(struct sim5_hca *hca, u8 type)
{
	unsigned long number;
	struct sim5_eq *eq;

	xa_for_each(&hca->objects[SIM5_EQ], number, eq) {
		if (eq->types[type / 64] & BIT_ULL(type % 64))
			return eq;
	}
	return NULL;
}

bool sim5_hears(struct sim5_hca *hca, u8 type)
{
	return sim5_listener(hca, type);
}

void sim5_announce(struct sim5_hca *hca, struct mlx5_eqe *event)
{
	struct sim5_eq *eq = sim5_listener(hca, event->type);

	if (eq)
		sim5_post_event(hca, eq->object.number, event);
}

/* @queue is a QP or an SRQ. */
void sim5_announce_for(const struct sim5_object *queue, u8 type)
{
	struct mlx5_eqe event = { .type = type };

	event.data.qp_srq.type = MLX5_EVENT_QUEUE_TYPE_QP;
	event.data.qp_srq.qp_srq_n = cpu_to_be32(queue->number);
	sim5_announce(queue->hca, &event);
}

/* Each tick. A handler that stops short of the end counts on another interrupt. */
void sim5_remind(struct sim5_hca *hca)
{
	unsigned long number;
	struct sim5_eq *eq;

	xa_for_each(&hca->objects[SIM5_EQ], number, eq) {
		eq->recent -= min_t(unsigned int, eq->recent, SIM5_SURELY_TAKEN);
		if (eq->recent)
			sim5_raise_vector(eq);
	}
}
