// SPDX-License-Identifier: GPL-2.0
/* The register RESOURCE_DUMP, from which the driver has its raw dumps. */

#include "qp.h"

#define SIM5_DUMP_SIZE		1024

enum sim5_segment_type {
	SIM5_DUMP_ERROR = 0xfff8,
	SIM5_DUMP_COMMAND = 0xfffa,
	SIM5_DUMP_TERMINATE = 0xfffb,
	SIM5_DUMP_INFO = 0xfffe,
	SIM5_DUMP_MENU = 0xffff,
};

/* A dump holds what the command of that name answers. */
static const struct sim5_dumped {
	const char name[16];
	u16 type;
	enum sim5_table table;
	u8 (*query)(struct sim5_command *command);
	u32 size;
} sim5_dumped[] = {
	{ "PRM_QUERY_QP", 0x4000, SIM5_QP, sim5_query_qp, MLX5_ST_SZ_BYTES(query_qp_out) },
	{ "PRM_QUERY_CQ", 0x4020, SIM5_CQ, sim5_query_cq, MLX5_ST_SZ_BYTES(query_cq_out) },
	{ "PRM_QUERY_MKEY", 0x4030, SIM5_KEY, sim5_query_key, MLX5_ST_SZ_BYTES(query_mkey_out) },
};

/* Returns the segment, and moves @end past it. */
static void *sim5_add_segment(void **end, u16 type, u32 size)
{
	MLX5_SET(resource_dump_segment_header, *end, segment_type, type);
	MLX5_SET(resource_dump_segment_header, *end, length_dw, size / 4);
	*end += size;
	return *end - size;
}

static void sim5_add_menu(void **end)
{
	u32 size = MLX5_ST_SZ_BYTES(resource_dump_menu_record);
	void *menu = sim5_add_segment(end, SIM5_DUMP_MENU, ARRAY_SIZE(sim5_dumped) * size +
				      MLX5_ST_SZ_BYTES(resource_dump_menu_segment));
	void *record = MLX5_ADDR_OF(resource_dump_menu_segment, menu, record);
	int i;

	MLX5_SET(resource_dump_menu_segment, menu, num_of_records, ARRAY_SIZE(sim5_dumped));
	for (i = 0; i < ARRAY_SIZE(sim5_dumped); i++, record += size) {
		MLX5_SET(resource_dump_menu_record, record, support_index1, 1);
		MLX5_SET(resource_dump_menu_record, record, must_have_index1, 1);
		MLX5_SET(resource_dump_menu_record, record, segment_type, sim5_dumped[i].type);
		memcpy(MLX5_ADDR_OF(resource_dump_menu_record, record, segment_name),
		       sim5_dumped[i].name, sizeof(sim5_dumped[i].name));
	}
}

static u8 sim5_add_resource(struct sim5_hca *hca, void **end, u16 type, u32 number)
{
	const struct sim5_dumped *dumped = sim5_dumped;
	struct sim5_command query = { .hca = hca };
	void *segment;

	while (dumped->type != type) {
		if (++dumped == sim5_dumped + ARRAY_SIZE(sim5_dumped))
			return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	query.object = sim5_find(hca, dumped->table, number);
	if (dumped->table == SIM5_QP && number < ARRAY_SIZE(hca->special) && hca->special[number])
		query.object = &hca->special[number]->object;
	/* The driver would give up the list of all objects for one that has just gone. */
	if (!query.object) {
		sim5_add_segment(end, SIM5_DUMP_ERROR, MLX5_ST_SZ_BYTES(resource_dump_error_segment));
		return MLX5_CMD_STAT_OK;
	}

	segment = sim5_add_segment(end, type,
				   MLX5_ST_SZ_BYTES(resource_dump_resource_segment) + dumped->size);
	MLX5_SET(resource_dump_resource_segment, segment, index1, number);
	query.out = MLX5_ADDR_OF(resource_dump_resource_segment, segment, payload);
	return dumped->query(&query);
}

static u8 sim5_compose(struct sim5_hca *hca, const void *request, void **end)
{
	u16 type = MLX5_GET(resource_dump, request, segment_type);
	u32 number = MLX5_GET(resource_dump, request, index1);
	u8 status = MLX5_CMD_STAT_OK;
	void *asked;

	sim5_add_segment(end, SIM5_DUMP_INFO, MLX5_ST_SZ_BYTES(resource_dump_info_segment));
	asked = sim5_add_segment(end, SIM5_DUMP_COMMAND,
				 MLX5_ST_SZ_BYTES(resource_dump_command_segment));
	MLX5_SET(resource_dump_command_segment, asked, segment_called, type);
	MLX5_SET(resource_dump_command_segment, asked, index1, number);
	if (type == SIM5_DUMP_MENU)
		sim5_add_menu(end);
	else
		status = sim5_add_resource(hca, end, type, number);
	sim5_add_segment(end, SIM5_DUMP_TERMINATE, MLX5_ST_SZ_BYTES(resource_dump_terminate_segment));
	return status;
}

/* Every dump fits the driver's first page. */
u8 sim5_dump(struct sim5_command *command, void *data)
{
	u32 value = MLX5_GET(resource_dump, data, mkey);
	struct sim5_key *key = sim5_find(command->hca, SIM5_KEY, mlx5_mkey_to_idx(value));
	struct sim5_access access = { command->hca, .right = MLX5_PERM_LOCAL_WRITE, .writes = true };
	void *dump, *end;
	u8 status;

	if (!key)
		return MLX5_CMD_STAT_BAD_RES_ERR;
	dump = kzalloc(SIM5_DUMP_SIZE, GFP_KERNEL);
	if (!dump)
		return MLX5_CMD_STAT_NO_RES_ERR;

	end = dump;
	access.pd = MLX5_GET(mkc, key->context, pd);
	status = sim5_compose(command->hca, data, &end);
	if (!status && (end - dump > MLX5_GET(resource_dump, data, size) ||
			!sim5_reach(access, value, MLX5_GET64(resource_dump, data, address), dump,
				    end - dump)))
		status = MLX5_CMD_STAT_BAD_PARAM_ERR;

	MLX5_SET(resource_dump, data, size, end - dump);
	MLX5_SET(resource_dump, data, seq_num, MLX5_GET(resource_dump, data, seq_num) + 1);
	kfree(dump);
	return status;
}
