// SPDX-License-Identifier: GPL-2.0
/* Which QPs are in which multicast groups. */

#include "qp.h"

/* Both commands have one layout. */
static struct sim5_member *sim5_member_named(const struct sim5_command *command)
{
	const void *gid = MLX5_ADDR_OF(attach_to_mcg_in, command->in, multicast_gid);
	struct sim5_member *member;

	list_for_each_entry(member, &command->hca->members, list) {
		if (&member->qp->object == command->object &&
		    !memcmp(&member->gid, gid, sizeof(member->gid)))
			return member;
	}
	return NULL;
}

u8 sim5_attach(struct sim5_command *command)
{
	struct sim5_qp *qp = to_qp(command->object);
	struct sim5_member *member;

	if (sim5_qpc(qp, st) != MLX5_QP_ST_UD)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (sim5_member_named(command))
		return MLX5_CMD_STAT_OK;

	member = kmalloc(sizeof(*member), GFP_KERNEL);
	if (!member)
		return MLX5_CMD_STAT_NO_RES_ERR;

	memcpy(&member->gid, MLX5_ADDR_OF(attach_to_mcg_in, command->in, multicast_gid),
	       sizeof(member->gid));
	member->qp = qp;
	qp->object.users++;
	list_add_tail(&member->list, &command->hca->members);
	return MLX5_CMD_STAT_OK;
}

static void sim5_leave(struct sim5_member *member)
{
	member->qp->object.users--;
	list_del(&member->list);
	kfree(member);
}

u8 sim5_detach(struct sim5_command *command)
{
	struct sim5_member *member = sim5_member_named(command);

	if (!member)
		return MLX5_CMD_STAT_BAD_RES_ERR;

	sim5_leave(member);
	return MLX5_CMD_STAT_OK;
}

void sim5_detach_all(struct sim5_hca *hca)
{
	struct sim5_member *member, *next;

	list_for_each_entry_safe(member, next, &hca->members, list)
		sim5_leave(member);
}
