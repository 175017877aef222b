// SPDX-License-Identifier: GPL-2.0
/* What all objects have: a number, a maker, and others that they use. */

#include "hca.h"

#define SIM5_HIGHEST	(BIT(SIM5_LOG_OBJECTS) - 1)

/* These are a number and no more. */
const struct sim5_kind sim5_contexts = { "user context", SIM5_CONTEXT, 1, SIM5_HIGHEST / 2 };
const struct sim5_kind sim5_umems = { "UMEM", SIM5_UMEM, 1, SIM5_HIGHEST };
const struct sim5_kind sim5_pds = { "PD", SIM5_PD, 1, SIM5_HIGHEST };
const struct sim5_kind sim5_xrcds = { "XRC domain", SIM5_XRCD, 1, SIM5_HIGHEST };
const struct sim5_kind sim5_domains = { "transport domain", SIM5_DOMAIN, 1, SIM5_HIGHEST };
const struct sim5_kind sim5_uars = {
	"UAR", SIM5_UAR, SIM5_UARS / PAGE_SIZE, SIM5_MEMIC / PAGE_SIZE - 1
};

void sim5_hca_init(struct sim5_hca *hca, unsigned int number)
{
	int table;

	hca->number = number;
	for (table = 0; table < SIM5_TABLES; table++)
		xa_init_flags(&hca->objects[table], XA_FLAGS_ALLOC);
	xa_init(&hca->pages);
	INIT_LIST_HEAD(&hca->qps);
	INIT_LIST_HEAD(&hca->cqs);
	INIT_LIST_HEAD(&hca->members);
	__skb_queue_head_init(&hca->inbox);
	INIT_KFIFO(hca->port_events);
}

void *sim5_find(struct sim5_hca *hca, enum sim5_table table, u32 number)
{
	return xa_load(&hca->objects[table], number);
}

/* A number comes back as late as it can, so that a stale one names nothing. */
u8 sim5_make(struct sim5_command *command, const struct sim5_kind *kind)
{
	struct sim5_object *object = kvzalloc(kind->size ?: sizeof(*object), GFP_KERNEL);
	struct sim5_hca *hca = command->hca;
	int ret;

	if (!object)
		return MLX5_CMD_STAT_NO_RES_ERR;

	*object = (struct sim5_object){ .hca = hca, .kind = kind, .made_by = command->opcode };
	ret = xa_alloc_cyclic(&hca->objects[kind->table], &object->number, object,
			      XA_LIMIT(kind->first, kind->last), &hca->next_number[kind->table],
			      GFP_KERNEL);
	if (ret < 0) {
		kvfree(object);
		return ret == -EBUSY ? MLX5_CMD_STAT_LIM_ERR : MLX5_CMD_STAT_NO_RES_ERR;
	}
	command->object = object;
	return MLX5_CMD_STAT_OK;
}

/* Returns whether there is such an object. */
bool sim5_use(struct sim5_object *user, enum sim5_table table, u32 number)
{
	struct sim5_object *used = sim5_find(user->hca, table, number);
	int i;

	for (i = 0; used && i < ARRAY_SIZE(user->uses); i++) {
		if (user->uses[i])
			continue;
		user->uses[i] = used;
		used->users++;
		return true;
	}
	return false;
}

void sim5_disuse(struct sim5_object *user, enum sim5_table table)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(user->uses); i++) {
		if (!user->uses[i] || user->uses[i]->kind->table != table)
			continue;
		user->uses[i]->users--;
		user->uses[i] = NULL;
	}
}

u8 sim5_destroy(struct sim5_object *object)
{
	enum sim5_table table;

	if (object->users)
		return MLX5_CMD_STAT_BAD_RES_STATE_ERR;

	xa_erase(&object->hca->objects[object->kind->table], object->number);
	if (object->kind->release)
		object->kind->release(object);
	for (table = 0; table < object->kind->table; table++)
		sim5_disuse(object, table);
	kvfree(object);
	return MLX5_CMD_STAT_OK;
}

void sim5_destroy_all(struct sim5_hca *hca, bool leaked)
{
	struct sim5_object *object;
	unsigned long number;
	int table;

	for (table = SIM5_TABLES - 1; table >= 0; table--) {
		xa_for_each(&hca->objects[table], number, object) {
			if (leaked)
				pr_err("rdmasim_mlx5: leak of a %s, made by %s: %#x on %s\n",
				       object->kind->name, sim5_command_name(object->made_by),
				       object->number, hca->name);
			sim5_destroy(object);
		}
	}
}
