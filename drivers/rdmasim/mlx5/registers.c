// SPDX-License-Identifier: GPL-2.0
/* The registers that ACCESS_REG reads and writes. */

#include <linux/mlx5/port.h>

#include "hca.h"

#define SIM5_HEALTH_POLL_MS	2000
#define SIM5_LARGEST_REGISTER	SZ_1K

static bool sim5_writes(const struct sim5_command *command)
{
	return command->modifier == MLX5_ACCESS_REGISTER_IN_OP_MOD_WRITE;
}

static u8 sim5_timeouts(struct sim5_command *command, void *data)
{
	__be32 *timeout;

	for (timeout = data; (void *)timeout < data + MLX5_ST_SZ_BYTES(dtor_reg); timeout++)
		MLX5_SET(default_timeout, timeout, to_value, SIM5_COMMAND_MS);
	MLX5_SET(dtor_reg, data, health_poll_to.to_value, SIM5_HEALTH_POLL_MS);
	return MLX5_CMD_STAT_OK;
}

static u8 sim5_description(struct sim5_command *command, void *data)
{
	struct simib_port *port = command->hca->port;

	if (port && sim5_writes(command)) {
		simib_describe(port->node, data);
	} else if (port) {
		spin_lock_bh(&simib_lock);
		memcpy(data, port->node->description, sizeof(port->node->description));
		spin_unlock_bh(&simib_lock);
	}
	return MLX5_CMD_STAT_OK;
}

/* An Ethernet port has no cable, and so no speed. */
static u8 sim5_speed(struct sim5_command *command, void *data)
{
	static const u8 widths[] = {
		[IB_WIDTH_1X] = MLX5_PTYS_WIDTH_1X,
		[IB_WIDTH_2X] = MLX5_PTYS_WIDTH_2X,
		[IB_WIDTH_4X] = MLX5_PTYS_WIDTH_4X,
		[IB_WIDTH_8X] = MLX5_PTYS_WIDTH_8X,
		[IB_WIDTH_12X] = MLX5_PTYS_WIDTH_12X,
	};
	const struct simib_port *port = command->hca->port;

	if (port) {
		MLX5_SET(ptys_reg, data, ib_link_width_oper, widths[port->info.link_width_active]);
		MLX5_SET(ptys_reg, data, ib_proto_oper, min_t(u16, port->speed, IB_SPEED_NDR));
	}
	return MLX5_CMD_STAT_OK;
}

static u8 sim5_mtus(struct sim5_command *command, void *data)
{
	const struct ib_port_info *info = &command->hca->port->info;

	MLX5_SET(pmtu_reg, data, max_mtu, ib_mtu_enum_to_int(info->inittypereply_mtucap & 0xf));
	MLX5_SET(pmtu_reg, data, oper_mtu, ib_mtu_enum_to_int(info->neighbormtu_mastersmsl >> 4));
	return MLX5_CMD_STAT_OK;
}

static u8 sim5_lanes(struct sim5_command *command, void *data)
{
	const struct ib_port_info *info = &command->hca->port->info;

	MLX5_SET(pvlc_reg, data, vl_hw_cap, info->vlcap_inittype >> 4);
	MLX5_SET(pvlc_reg, data, vl_operational, info->operationalvl_pei_peo_fpi_fpo >> 4);
	return MLX5_CMD_STAT_OK;
}

#define SIM5_ERRORS(counter, name) { counter, SIM5_FIELD(ib_port_cntrs_grp_data_layout, name) }

static u8 sim5_errors(struct sim5_command *command, void *data)
{
	static const struct {
		enum simib_counter counter;
		struct sim5_field field;
	} all[] = {
		SIM5_ERRORS(SIMIB_LINK_DOWNED, link_downed_counter),
		SIM5_ERRORS(SIMIB_RCV_ERRORS, port_rcv_errors),
		SIM5_ERRORS(SIMIB_XMIT_DISCARDS, port_xmit_discards),
		SIM5_ERRORS(SIMIB_XMIT_CONSTRAINT_ERRORS, port_xmit_constraint_errors),
		SIM5_ERRORS(SIMIB_RCV_CONSTRAINT_ERRORS, port_rcv_constraint_errors),
		SIM5_ERRORS(SIMIB_VL15_DROPPED, vl_15_dropped),
		SIM5_ERRORS(SIMIB_XMIT_WAIT, port_xmit_wait),
	};
	const u32 *counters = command->hca->port->counters;
	int i;

	if (MLX5_GET(ppcnt_reg, data, grp) != MLX5_INFINIBAND_PORT_COUNTERS_GROUP)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	for (i = 0; i < ARRAY_SIZE(all); i++)
		sim5_put_field(MLX5_ADDR_OF(ppcnt_reg, data, counter_set), all[i].field,
			       min_t(u64, READ_ONCE(counters[all[i].counter]),
				     BIT_ULL(all[i].field.size) - 1));
	return MLX5_CMD_STAT_OK;
}

/* One without a function takes what it is given. */
static const struct sim5_register {
	u16 id;
	u8 (*access)(struct sim5_command *command, void *data);
	bool writable, infiniband;
} sim5_registers[] = {
	{ MLX5_REG_HOST_ENDIANNESS, NULL, .writable = true },
	{ MLX5_REG_DTOR, sim5_timeouts },
	{ MLX5_REG_RESOURCE_DUMP, sim5_dump, .writable = true },
	{ MLX5_REG_NODE_DESC, sim5_description, .writable = true },
	{ MLX5_REG_PTYS, sim5_speed },
	{ MLX5_REG_PMTU, sim5_mtus, .infiniband = true },
	{ MLX5_REG_PVLC, sim5_lanes, .infiniband = true },
	{ MLX5_REG_PPCNT, sim5_errors, .infiniband = true },
};

u8 sim5_access_register(struct sim5_command *command)
{
	void *data = MLX5_ADDR_OF(access_register_out, command->out, register_data);
	u16 id = MLX5_GET(access_register_in, command->in, register_id);
	const struct sim5_register *one;

	memcpy(data, MLX5_ADDR_OF(access_register_in, command->in, register_data),
	       SIM5_LARGEST_REGISTER);
	for (one = sim5_registers; one < sim5_registers + ARRAY_SIZE(sim5_registers); one++) {
		if (one->id == id && (one->writable || !sim5_writes(command)) &&
		    (command->hca->port || !one->infiniband))
			return one->access ? one->access(command, data) : MLX5_CMD_STAT_OK;
	}
	pr_warn_ratelimited("rdmasim_mlx5: %s cannot %s register %#x\n", command->hca->name,
			    sim5_writes(command) ? "write" : "read", id);
	return MLX5_CMD_STAT_BAD_PARAM_ERR;
}
