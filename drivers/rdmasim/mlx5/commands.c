// SPDX-License-Identifier: GPL-2.0
/* The commands that the model has. */

#include "qp.h"

/* An object's number is in this word of a command that names it, and of the answer that makes it. */
#define SIM5_NUMBER_WORD	2

enum sim5_manner {
	SIM5_MAKES	= BIT(0),
	SIM5_DESTROYS	= BIT(1),
	SIM5_UNDOES	= BIT(2),	/* it gives back what is no object */
	SIM5_INFINIBAND	= BIT(3),
	SIM5_ETHERNET	= BIT(4),
};

#define SIM5_COMMAND(name, ...)	{ MLX5_CMD_OP_##name, __VA_ARGS__ }

/* One with a kind names an object, or makes one. One without a function does no more than that. */
static const struct sim5_row {
	u16 opcode;
	u8 (*run)(struct sim5_command *command);
	const struct sim5_kind *kind;
	enum sim5_manner manner;
} sim5_commands[] = {
	SIM5_COMMAND(NOP, NULL),
	SIM5_COMMAND(ENABLE_HCA, sim5_enable),
	SIM5_COMMAND(DISABLE_HCA, sim5_disable, NULL, SIM5_UNDOES),
	SIM5_COMMAND(INIT_HCA, sim5_start),
	SIM5_COMMAND(TEARDOWN_HCA, sim5_stop, NULL, SIM5_UNDOES),
	SIM5_COMMAND(QUERY_ISSI, sim5_query_issi),
	SIM5_COMMAND(SET_ISSI, sim5_set_issi),
	SIM5_COMMAND(QUERY_PAGES, sim5_query_pages),
	SIM5_COMMAND(MANAGE_PAGES, sim5_manage_pages, NULL, SIM5_UNDOES),
	SIM5_COMMAND(QUERY_HCA_CAP, sim5_query_caps),
	SIM5_COMMAND(SET_HCA_CAP, NULL),
	SIM5_COMMAND(QUERY_ADAPTER, sim5_query_adapter),
	SIM5_COMMAND(ACCESS_REG, sim5_access_register),

	SIM5_COMMAND(QUERY_HCA_VPORT_CONTEXT, sim5_query_port, NULL, SIM5_INFINIBAND),
	SIM5_COMMAND(MODIFY_HCA_VPORT_CONTEXT, sim5_modify_port, NULL, SIM5_INFINIBAND),
	SIM5_COMMAND(QUERY_HCA_VPORT_GID, sim5_query_gid, NULL, SIM5_INFINIBAND),
	SIM5_COMMAND(QUERY_HCA_VPORT_PKEY, sim5_query_pkey),
	SIM5_COMMAND(QUERY_VPORT_COUNTER, sim5_query_traffic, NULL, SIM5_INFINIBAND),
	SIM5_COMMAND(MAD_IFC, sim5_answer_mad, NULL, SIM5_INFINIBAND),
	SIM5_COMMAND(QUERY_CONG_STATISTICS, NULL),

	SIM5_COMMAND(CREATE_UCTX, NULL, &sim5_contexts, SIM5_MAKES),
	SIM5_COMMAND(DESTROY_UCTX, NULL, &sim5_contexts, SIM5_DESTROYS),
	SIM5_COMMAND(CREATE_UMEM, NULL, &sim5_umems, SIM5_MAKES),
	SIM5_COMMAND(DESTROY_UMEM, NULL, &sim5_umems, SIM5_DESTROYS),
	SIM5_COMMAND(ALLOC_UAR, NULL, &sim5_uars, SIM5_MAKES),
	SIM5_COMMAND(DEALLOC_UAR, NULL, &sim5_uars, SIM5_DESTROYS),
	SIM5_COMMAND(ALLOC_PD, NULL, &sim5_pds, SIM5_MAKES),
	SIM5_COMMAND(DEALLOC_PD, NULL, &sim5_pds, SIM5_DESTROYS),
	SIM5_COMMAND(ALLOC_XRCD, NULL, &sim5_xrcds, SIM5_MAKES),
	SIM5_COMMAND(DEALLOC_XRCD, NULL, &sim5_xrcds, SIM5_DESTROYS),
	SIM5_COMMAND(ALLOC_TRANSPORT_DOMAIN, NULL, &sim5_domains, SIM5_MAKES),
	SIM5_COMMAND(DEALLOC_TRANSPORT_DOMAIN, NULL, &sim5_domains, SIM5_DESTROYS),
	SIM5_COMMAND(ALLOC_Q_COUNTER, NULL, &sim5_counter_sets, SIM5_MAKES),
	SIM5_COMMAND(DEALLOC_Q_COUNTER, NULL, &sim5_counter_sets, SIM5_DESTROYS),
	SIM5_COMMAND(QUERY_Q_COUNTER, sim5_query_counters),
	SIM5_COMMAND(ALLOC_MEMIC, sim5_alloc_memic),
	SIM5_COMMAND(DEALLOC_MEMIC, sim5_dealloc_memic, NULL, SIM5_UNDOES),

	SIM5_COMMAND(CREATE_EQ, sim5_create_eq, &sim5_eqs, SIM5_MAKES),
	SIM5_COMMAND(QUERY_EQ, sim5_query_eq, &sim5_eqs),
	SIM5_COMMAND(DESTROY_EQ, NULL, &sim5_eqs, SIM5_DESTROYS),

	SIM5_COMMAND(CREATE_CQ, sim5_create_cq, &sim5_cqs, SIM5_MAKES),
	SIM5_COMMAND(MODIFY_CQ, sim5_modify_cq, &sim5_cqs),
	SIM5_COMMAND(QUERY_CQ, sim5_query_cq, &sim5_cqs),
	SIM5_COMMAND(DESTROY_CQ, NULL, &sim5_cqs, SIM5_DESTROYS),

	SIM5_COMMAND(CREATE_MKEY, sim5_create_key, &sim5_keys, SIM5_MAKES),
	SIM5_COMMAND(QUERY_MKEY, sim5_query_key, &sim5_keys),
	SIM5_COMMAND(DESTROY_MKEY, NULL, &sim5_keys, SIM5_DESTROYS),
	SIM5_COMMAND(QUERY_SPECIAL_CONTEXTS, sim5_query_special_keys),

	SIM5_COMMAND(CREATE_RMP, sim5_create_rmp, &sim5_srqs, SIM5_MAKES),
	SIM5_COMMAND(MODIFY_RMP, sim5_modify_rmp, &sim5_srqs),
	SIM5_COMMAND(QUERY_RMP, sim5_query_rmp, &sim5_srqs),
	SIM5_COMMAND(DESTROY_RMP, NULL, &sim5_srqs, SIM5_DESTROYS),
	SIM5_COMMAND(CREATE_XRC_SRQ, sim5_create_xrc_srq, &sim5_srqs, SIM5_MAKES),
	SIM5_COMMAND(ARM_XRC_SRQ, sim5_arm_xrc_srq, &sim5_srqs),
	SIM5_COMMAND(QUERY_XRC_SRQ, sim5_query_xrc_srq, &sim5_srqs),
	SIM5_COMMAND(DESTROY_XRC_SRQ, NULL, &sim5_srqs, SIM5_DESTROYS),

	SIM5_COMMAND(CREATE_QP, sim5_create_qp, &sim5_qps, SIM5_MAKES),
	SIM5_COMMAND(RST2INIT_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(INIT2INIT_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(INIT2RTR_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(RTR2RTS_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(RTS2RTS_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(SQERR2RTS_QP, sim5_modify_qp, &sim5_qps),
	SIM5_COMMAND(2ERR_QP, sim5_modify_qp, &sim5_qps, SIM5_UNDOES),
	SIM5_COMMAND(2RST_QP, sim5_modify_qp, &sim5_qps, SIM5_UNDOES),
	SIM5_COMMAND(QUERY_QP, sim5_query_qp, &sim5_qps),
	SIM5_COMMAND(DESTROY_QP, NULL, &sim5_qps, SIM5_DESTROYS),
	SIM5_COMMAND(ATTACH_TO_MCG, sim5_attach, &sim5_qps),
	SIM5_COMMAND(DETACH_FROM_MCG, sim5_detach, &sim5_qps, SIM5_UNDOES),

	SIM5_COMMAND(QUERY_NIC_VPORT_CONTEXT, sim5_query_ethernet_port, NULL, SIM5_ETHERNET),
	SIM5_COMMAND(MODIFY_NIC_VPORT_CONTEXT, NULL, NULL, SIM5_ETHERNET),
	SIM5_COMMAND(SET_DELAY_DROP_PARAMS, NULL, NULL, SIM5_ETHERNET),
	SIM5_COMMAND(CREATE_RQ, sim5_create_rq, &sim5_rqs, SIM5_MAKES | SIM5_ETHERNET),
	SIM5_COMMAND(MODIFY_RQ, sim5_modify_rq, &sim5_rqs),
	SIM5_COMMAND(DESTROY_RQ, NULL, &sim5_rqs, SIM5_DESTROYS),
	SIM5_COMMAND(CREATE_RQT, sim5_create_rq_table, &sim5_rq_tables, SIM5_MAKES | SIM5_ETHERNET),
	SIM5_COMMAND(DESTROY_RQT, NULL, &sim5_rq_tables, SIM5_DESTROYS),
	SIM5_COMMAND(CREATE_TIR, sim5_create_tir, &sim5_tirs, SIM5_MAKES | SIM5_ETHERNET),
	SIM5_COMMAND(DESTROY_TIR, NULL, &sim5_tirs, SIM5_DESTROYS),
};

static const struct sim5_row *sim5_row_of(u16 opcode)
{
	const struct sim5_row *row;

	for (row = sim5_commands; row < sim5_commands + ARRAY_SIZE(sim5_commands); row++) {
		if (row->opcode == opcode)
			return row;
	}
	return NULL;
}

/* If such a command fails, the driver can do nothing but leave something behind. */
bool sim5_gives_back(const void *in)
{
	const struct sim5_row *row = sim5_row_of(MLX5_GET(nop_in, in, opcode));

	return row && row->manner & (SIM5_DESTROYS | SIM5_UNDOES);
}

static u8 sim5_run_maker(const struct sim5_row *row, struct sim5_command *command)
{
	u8 status = sim5_make(command, row->kind);

	if (status)
		return status;

	status = row->run ? row->run(command) : MLX5_CMD_STAT_OK;
	if (status)
		sim5_destroy(command->object);
	else
		((__be32 *)command->out)[SIM5_NUMBER_WORD] = cpu_to_be32(command->object->number);
	return status;
}

u8 sim5_execute(struct sim5_command *command)
{
	u32 number = be32_to_cpu(((__be32 *)command->in)[SIM5_NUMBER_WORD]) & SIM5_MASK;
	const struct sim5_row *row = sim5_row_of(command->opcode);
	struct sim5_hca *hca = command->hca;

	if (!row || row->manner & (hca->port ? SIM5_ETHERNET : SIM5_INFINIBAND)) {
		pr_warn_ratelimited("rdmasim_mlx5: %s lacks %s (%#x)\n", hca->name,
				    sim5_command_name(command->opcode), command->opcode);
		return MLX5_CMD_STAT_BAD_OP_ERR;
	}
	if (hca->phase < (row->kind ? SIM5_RUNNING : row->run == sim5_enable ? 0 : SIM5_ENABLED))
		return MLX5_CMD_STAT_BAD_SYS_STATE_ERR;
	if (row->manner & SIM5_MAKES)
		return sim5_run_maker(row, command);

	if (row->kind) {
		command->object = sim5_find(hca, row->kind->table, number);
		if (!command->object)
			return MLX5_CMD_STAT_BAD_RES_ERR;
	}
	if (row->manner & SIM5_DESTROYS)
		return sim5_destroy(command->object);
	return row->run ? row->run(command) : MLX5_CMD_STAT_OK;
}
