// SPDX-License-Identifier: GPL-2.0
/* The port, as the driver asks for it. What it is, the fabric and the subnet manager decide. */

#include "hca.h"

/* Capabilities that software gives a port */
#define SIM5_SOFT_CAPABILITIES \
	(IB_PORT_SM | IB_PORT_SM_DISABLED | IB_PORT_CM_SUP | IB_PORT_SNMP_TUNNEL_SUP | \
	 IB_PORT_DEVICE_MGMT_SUP | IB_PORT_VENDOR_CLASS_SUP | IB_PORT_BOOT_MGMT_SUP)
#define SIM5_GIDS		8
#define SIM5_PKEYS		128

/* Far more than the driver needs, unless a trial holds it or fails its query */
#define SIM5_LONGEST_NOTICE	(2 * HZ)

static DECLARE_WAIT_QUEUE_HEAD(sim5_port_waiters);

void sim5_say_active(struct sim5_hca *hca, bool active)
{
	WRITE_ONCE(hca->said_active, active);
	wake_up(&sim5_port_waiters);
}

/* The core asks for the port in the work that then hands its event to the clients. */
void sim5_await_port_down(struct sim5_hca *hca)
{
	wait_event_timeout(sim5_port_waiters, !READ_ONCE(hca->said_active), SIM5_LONGEST_NOTICE);
	flush_workqueue(ib_wq);
}

u8 sim5_query_port(struct sim5_command *command)
{
	void *out = MLX5_ADDR_OF(query_hca_vport_context_out, command->out, hca_vport_context);
	const struct simib_port *port = command->hca->port;
	const struct ib_port_info *info = &port->info;

	MLX5_SET(hca_vport_context, out, has_smi, 1);
	MLX5_SET64(hca_vport_context, out, system_image_guid, be64_to_cpu(port->node->system_guid));
	MLX5_SET64(hca_vport_context, out, node_guid, be64_to_cpu(port->node->guid));
	MLX5_SET64(hca_vport_context, out, port_guid, be64_to_cpu(port->node->port_guid));
	MLX5_SET(hca_vport_context, out, cap_mask1_field_select, SIM5_SOFT_CAPABILITIES);
	MLX5_SET(hca_vport_context, out, cap_mask2, SIMIB_CAP_MASK2);

	spin_lock_bh(&simib_lock);
	sim5_say_active(command->hca, simib_state(port) == IB_PORT_ACTIVE);
	MLX5_SET(hca_vport_context, out, port_physical_state, info->portphysstate_linkdown >> 4);
	MLX5_SET(hca_vport_context, out, port_state, simib_state(port));
	MLX5_SET(hca_vport_context, out, vport_state, simib_state(port));
	MLX5_SET(hca_vport_context, out, cap_mask1, be32_to_cpu(info->cap_mask));
	MLX5_SET(hca_vport_context, out, lid, simib_lid(port));
	MLX5_SET(hca_vport_context, out, lmc, info->mkeyprot_resv_lmc);
	MLX5_SET(hca_vport_context, out, subnet_timeout, info->clientrereg_resv_subnetto);
	MLX5_SET(hca_vport_context, out, sm_lid, be16_to_cpu(info->sm_lid));
	MLX5_SET(hca_vport_context, out, sm_sl, info->neighbormtu_mastersmsl);
	MLX5_SET(hca_vport_context, out, qkey_violation_counter, be16_to_cpu(info->qkey_violations));
	MLX5_SET(hca_vport_context, out, pkey_violation_counter, be16_to_cpu(info->pkey_violations));
	spin_unlock_bh(&simib_lock);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_modify_port(struct sim5_command *command)
{
	const void *in = MLX5_ADDR_OF(modify_hca_vport_context_in, command->in, hca_vport_context);
	u32 chosen = MLX5_GET(hca_vport_context, in, cap_mask1_field_select);
	u32 value = MLX5_GET(hca_vport_context, in, cap_mask1);

	if (chosen & ~SIM5_SOFT_CAPABILITIES)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	simib_change_capabilities(command->hca->port, chosen & value, chosen & ~value);
	return MLX5_CMD_STAT_OK;
}

/* The driver cannot be told of tables as small as the fabric's, so the rest of them is empty. */
u8 sim5_query_gid(struct sim5_command *command)
{
	union ib_gid *gid = MLX5_ADDR_OF(query_hca_vport_gid_out, command->out, gid);
	u16 index = MLX5_GET(query_hca_vport_gid_in, command->in, gid_index);
	const struct simib_port *port = command->hca->port;

	if (index >= SIM5_GIDS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	MLX5_SET(query_hca_vport_gid_out, command->out, gids_num, 1);
	gid->global.subnet_prefix = READ_ONCE(port->info.gid_prefix);
	gid->global.interface_id = index ? 0 : port->node->port_guid;
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_pkey(struct sim5_command *command)
{
	void *out = MLX5_ADDR_OF(query_hca_vport_pkey_out, command->out, pkey);
	u16 index = MLX5_GET(query_hca_vport_pkey_in, command->in, pkey_index);
	const struct simib_port *port = command->hca->port;

	if (index >= SIM5_PKEYS)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (port && index < SIMIB_PKEYS)
		MLX5_SET(pkey, out, pkey, be16_to_cpu(READ_ONCE(port->pkeys[index])));
	else if (!index)
		MLX5_SET(pkey, out, pkey, IB_DEFAULT_PKEY_FULL);
	return MLX5_CMD_STAT_OK;
}

/* The fabric does not count multicast apart. */
u8 sim5_query_traffic(struct sim5_command *command)
{
	void *sent = MLX5_ADDR_OF(query_vport_counter_out, command->out, transmitted_ib_unicast);
	void *got = MLX5_ADDR_OF(query_vport_counter_out, command->out, received_ib_unicast);
	const u64 *counters = command->hca->port->extended;

	spin_lock_bh(&simib_lock);
	MLX5_SET64(traffic_counter, sent, packets, counters[SIMIB_XMIT_PACKETS]);
	MLX5_SET64(traffic_counter, sent, octets, counters[SIMIB_XMIT_WORDS] * 4);
	MLX5_SET64(traffic_counter, got, packets, counters[SIMIB_RCV_PACKETS]);
	MLX5_SET64(traffic_counter, got, octets, counters[SIMIB_RCV_WORDS] * 4);
	spin_unlock_bh(&simib_lock);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_answer_mad(struct sim5_command *command)
{
	struct ib_mad *mad = MLX5_ADDR_OF(mad_ifc_out, command->out, response_mad_packet);
	struct simib_port *port = command->hca->port;

	memcpy(mad, MLX5_ADDR_OF(mad_ifc_in, command->in, mad), sizeof(*mad));
	spin_lock_bh(&simib_lock);
	if (!simib_sma(port, (struct ib_smp *)mad) && !simib_pma(port->node, mad)) {
		mad->mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
		mad->mad_hdr.status = cpu_to_be16(IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB);
	}
	spin_unlock_bh(&simib_lock);
	return MLX5_CMD_STAT_OK;
}

/* An adapter has no event for a new subnet manager. */
void sim5_note_port_event(struct sim5_hca *hca, enum ib_event_type type)
{
	static const u8 subtypes[] = {
		[IB_EVENT_PORT_ACTIVE] = MLX5_PORT_CHANGE_SUBTYPE_ACTIVE,
		[IB_EVENT_PORT_ERR] = MLX5_PORT_CHANGE_SUBTYPE_DOWN,
		[IB_EVENT_LID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_LID,
		[IB_EVENT_PKEY_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_PKEY,
		[IB_EVENT_GID_CHANGE] = MLX5_PORT_CHANGE_SUBTYPE_GUID,
		[IB_EVENT_CLIENT_REREGISTER] = MLX5_PORT_CHANGE_SUBTYPE_CLIENT_REREG,
	};

	lockdep_assert_held(&simib_lock);

	if (type < ARRAY_SIZE(subtypes) && subtypes[type])
		kfifo_put(&hca->port_events, subtypes[type]);
}

bool sim5_announce_port_events(struct sim5_hca *hca)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_PORT_CHANGE };
	bool any = false;

	event.data.port.port = 1 << 4;
	for (; kfifo_get(&hca->port_events, &event.sub_type); any = true)
		sim5_announce(hca, &event);
	return any;
}
