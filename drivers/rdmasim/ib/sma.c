// SPDX-License-Identifier: GPL-2.0
/* The subnet management agent of every node. M_Keys are stored, but not checked. */

#include "fabric.h"

#define SIMIB_OK		0
#define SIMIB_UNSUPPORTED	IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB
#define SIMIB_INVALID		IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE
#define SIMIB_REREGISTER	0x80
#define SIMIB_ALL_EXITS		BIT(16)
#define SIMIB_ALL_ENTRIES	BIT(17)

/* The end of PortInfo, which struct ib_port_info lacks */
struct simib_port_info_end {
	__be16 cap_mask2;
	u8 speeds_active_supported;
	u8 speeds_enabled;
};

struct simib_request {
	struct simib_node *node;
	struct simib_port *entry;
	u32 modifier;
	bool set;
	void *data;
};

/* A switch takes the number of a port from the request. An adapter has only one. */
static struct simib_port *simib_port_named(const struct simib_request *req, unsigned int number)
{
	if (!req->node->tables)
		return req->entry;
	return number <= req->node->port_count ? &req->node->ports[number] : NULL;
}

/* For an attribute that is nothing but a piece of a table. */
static u16 simib_access(const struct simib_request *req, void *table, size_t size)
{
	if (req->set)
		memcpy(table, req->data, size);
	else
		memcpy(req->data, table, size);
	return SIMIB_OK;
}

static u16 simib_node_description(const struct simib_request *req)
{
	if (req->set)
		return SIMIB_UNSUPPORTED;
	return simib_access(req, req->node->description, sizeof(req->node->description));
}

static u16 simib_node_info(const struct simib_request *req)
{
	const struct simib_node *node = req->node;
	struct ib_node_info *info = req->data;

	if (req->set)
		return SIMIB_UNSUPPORTED;

	info->base_version = IB_MGMT_BASE_VERSION;
	info->class_version = 1;
	info->node_type = node->tables ? RDMA_NODE_IB_SWITCH : RDMA_NODE_IB_CA;
	info->num_ports = node->port_count;
	info->sys_guid = node->system_guid;
	info->node_guid = node->guid;
	info->port_guid = node->port_guid;
	info->partition_cap = cpu_to_be16(SIMIB_PKEYS);
	info->local_port_num = req->entry->number;
	return SIMIB_OK;
}

/* There is room for the port's own GUID alone, which cannot be changed. */
static u16 simib_guid_info(const struct simib_request *req)
{
	if (req->modifier)
		return SIMIB_INVALID;

	memset(req->data, 0, IB_SMP_DATA_SIZE);
	memcpy(req->data, &req->node->port_guid, sizeof(req->node->port_guid));
	return SIMIB_OK;
}

static void simib_set_addresses(struct simib_port *port, const struct ib_port_info *want)
{
	struct ib_port_info *info = &port->info;

	/* The core hears of events later, when the new values are in place. */
	if (want->gid_prefix != info->gid_prefix)
		simib_event(port->node, IB_EVENT_GID_CHANGE);
	if (want->lid != info->lid || want->mkeyprot_resv_lmc != info->mkeyprot_resv_lmc)
		simib_event(port->node, IB_EVENT_LID_CHANGE);
	if (want->sm_lid != info->sm_lid ||
	    ((want->neighbormtu_mastersmsl ^ info->neighbormtu_mastersmsl) & 0xf))
		simib_event(port->node, IB_EVENT_SM_CHANGE);
	if (want->clientrereg_resv_subnetto & SIMIB_REREGISTER)
		simib_event(port->node, IB_EVENT_CLIENT_REREGISTER);

	info->mkey = want->mkey;
	info->mkey_lease_period = want->mkey_lease_period;
	info->gid_prefix = want->gid_prefix;
	info->lid = want->lid;
	info->sm_lid = want->sm_lid;
	info->mkeyprot_resv_lmc = want->mkeyprot_resv_lmc;
	info->clientrereg_resv_subnetto = want->clientrereg_resv_subnetto & ~SIMIB_REREGISTER;
	if (!want->pkey_violations)
		info->pkey_violations = 0;
	if (!want->qkey_violations)
		info->qkey_violations = 0;
}

/* Zero leaves the enabled widths, speeds and lanes as they are. */
static void simib_set_link(struct ib_port_info *info, const struct ib_port_info *want)
{
	u8 speeds = want->linkspeedactive_enabled & (info->linkspeed_portstate >> 4);
	u8 widths = want->link_width_enabled & info->link_width_supported;
	u8 lanes = want->operationalvl_pei_peo_fpi_fpo & 0xf0;

	if (widths)
		info->link_width_enabled = widths;
	if (speeds)
		info->linkspeedactive_enabled = (info->linkspeedactive_enabled & 0xf0) | speeds;
	if (!lanes || lanes > (info->vlcap_inittype & 0xf0))
		lanes = info->operationalvl_pei_peo_fpi_fpo & 0xf0;
	info->operationalvl_pei_peo_fpi_fpo = lanes | (want->operationalvl_pei_peo_fpi_fpo & 0xf);
	info->neighbormtu_mastersmsl = want->neighbormtu_mastersmsl;
	info->vl_high_limit = want->vl_high_limit;
	info->vlstallcnt_hoqlife = want->vlstallcnt_hoqlife;
	info->localphyerrors_overrunerrors = want->localphyerrors_overrunerrors;
}

static u16 simib_set_port(struct simib_port *port, const struct ib_port_info *want)
{
	u8 physical = want->portphysstate_linkdown >> 4, mtu = want->neighbormtu_mastersmsl >> 4;
	enum ib_port_state state = want->linkspeed_portstate & 0xf, now = simib_state(port);

	if (state > IB_PORT_ACTIVE || state == IB_PORT_INIT ||
	    (state > IB_PORT_INIT && state != now && state != now + 1) ||
	    physical > IB_PORT_PHYS_STATE_DISABLED || mtu < IB_MTU_256 || mtu > IB_MTU_4096)
		return SIMIB_INVALID;

	if (port == simib_end_port(port->node))
		simib_set_addresses(port, want);
	simib_set_link(&port->info, want);
	simib_configure_link(port);
	if (!port->number)
		return SIMIB_OK;

	if (physical)
		port->disabled = physical == IB_PORT_PHYS_STATE_DISABLED;
	if (physical || state == IB_PORT_DOWN)
		simib_retrain(port);
	else if (state != IB_PORT_NOP)
		simib_set_state(port, state);
	return SIMIB_OK;
}

/* PortInfo shows FDR10 as QDR, and XDR as NDR. */
static void simib_put_extended_speed(const struct simib_port *port, struct simib_port_info_end *end)
{
	u8 active = min_t(u16, port->speed, IB_SPEED_NDR) / IB_SPEED_FDR;

	end->cap_mask2 = cpu_to_be16(SIMIB_CAP_MASK2);
	end->speeds_enabled = active ? 2 * active - 1 : 0;
	end->speeds_active_supported = active << 4 | end->speeds_enabled;
}

static u16 simib_port_info(const struct simib_request *req)
{
	struct simib_port *port = simib_port_named(req, req->modifier & 0xff);
	struct ib_port_info *info = req->data;
	u16 status;

	if (!port || (req->modifier & 0xff) > req->node->port_count)
		return SIMIB_INVALID;

	status = req->set ? simib_set_port(port, info) : SIMIB_OK;
	*info = port->info;
	info->local_port_num = req->entry->number;
	simib_put_extended_speed(port, req->data + offsetofend(typeof(*info), link_roundtrip_latency));
	return status;
}

static u16 simib_pkey_table(const struct simib_request *req)
{
	struct simib_port *port = simib_port_named(req, req->modifier >> 16);

	if (!port || (req->modifier & 0xffff))
		return SIMIB_INVALID;

	if (req->set && memcmp(port->pkeys, req->data, sizeof(port->pkeys)))
		simib_event(req->node, IB_EVENT_PKEY_CHANGE);
	return simib_access(req, port->pkeys, sizeof(port->pkeys));
}

static u16 simib_sl_to_vl(const struct simib_request *req)
{
	struct simib_node *node = req->node;
	bool all_exits = req->set && node->tables && (req->modifier & SIMIB_ALL_EXITS);
	bool all_entries = req->set && node->tables && (req->modifier & SIMIB_ALL_ENTRIES);
	struct simib_port *exit = simib_port_named(req, all_exits ? 0 : req->modifier & 0xff);
	unsigned int first = node->tables && !all_entries ? (u8)(req->modifier >> 8) : 0, entry;

	if (!exit || first > node->port_count)
		return SIMIB_INVALID;

	do {
		for (entry = first; entry <= (all_entries ? node->port_count : first); entry++)
			simib_access(req, exit->sl_to_vl[entry], sizeof(*exit->sl_to_vl));
	} while (all_exits && exit++ != &node->ports[node->port_count]);
	return SIMIB_OK;
}

/* Block 1 begins the table of low priority, and block 3 that of high priority. */
static u16 simib_vl_arbitration(const struct simib_request *req)
{
	struct simib_port *port = simib_port_named(req, req->modifier & 0xff);
	u32 block = req->modifier >> 16;

	if (!port || (block != 1 && block != 3))
		return SIMIB_INVALID;

	simib_access(req, block == 1 ? port->low : port->high, sizeof(port->low));
	simib_configure_link(port);
	return SIMIB_OK;
}

static u16 simib_switch_info(const struct simib_request *req)
{
	struct simib_switch_info *info = &req->node->tables->info, *want = req->data;

	if (req->set) {
		/* Writing a one clears the mark of a change. */
		u8 changed = info->life_state & ~want->life_state & SIMIB_PORT_STATE_CHANGE;

		if (be16_to_cpu(want->linear_top) >= SIMIB_UNICAST_LIDS)
			return SIMIB_INVALID;
		info->linear_top = want->linear_top;
		info->life_state = (want->life_state & 0xf8) | changed | (info->life_state & 0x03);
	}
	*want = *info;
	return SIMIB_OK;
}

/* For a block in a piece of a forwarding table. Until it is written, a piece is all @blank. */
static u16 simib_access_piece(const struct simib_request *req, void **piece, size_t size,
			      size_t block, u8 blank)
{
	if (!*piece && !req->set) {
		memset(req->data, blank, IB_SMP_DATA_SIZE);
		return SIMIB_OK;
	}
	if (!*piece) {
		*piece = kmalloc(size, GFP_ATOMIC);
		if (!*piece)
			return IB_MGMT_MAD_STATUS_BUSY;
		memset(*piece, blank, size);
	}
	return simib_access(req, *piece + block * IB_SMP_DATA_SIZE, IB_SMP_DATA_SIZE);
}

static u16 simib_unicast_table(const struct simib_request *req)
{
	const u32 blocks = SIMIB_UNICAST_PIECE / IB_SMP_DATA_SIZE;
	struct simib_tables *tables = req->node->tables;

	if (req->modifier / blocks >= ARRAY_SIZE(tables->unicast))
		return SIMIB_INVALID;
	return simib_access_piece(req, &tables->unicast[req->modifier / blocks],
				  SIMIB_UNICAST_PIECE, req->modifier % blocks, SIMIB_NO_PORT);
}

static u16 simib_multicast_table(const struct simib_request *req)
{
	u32 piece = req->modifier & 0x1ff, block = req->modifier >> 28;
	u32 blocks = req->node->port_count / 16 + 1;
	struct simib_tables *tables = req->node->tables;

	if (piece >= ARRAY_SIZE(tables->multicast) || block >= blocks)
		return SIMIB_INVALID;
	return simib_access_piece(req, &tables->multicast[piece], blocks * IB_SMP_DATA_SIZE, block, 0);
}

static const struct {
	__be16 id;
	u16 (*handle)(const struct simib_request *req);
	bool switch_only;
} simib_attributes[] = {
	{ IB_SMP_ATTR_NODE_DESC, simib_node_description },
	{ IB_SMP_ATTR_NODE_INFO, simib_node_info },
	{ IB_SMP_ATTR_GUID_INFO, simib_guid_info },
	{ IB_SMP_ATTR_PORT_INFO, simib_port_info },
	{ IB_SMP_ATTR_PKEY_TABLE, simib_pkey_table },
	{ IB_SMP_ATTR_SL_TO_VL_TABLE, simib_sl_to_vl },
	{ IB_SMP_ATTR_VL_ARB_TABLE, simib_vl_arbitration },
	{ IB_SMP_ATTR_SWITCH_INFO, simib_switch_info, true },
	{ IB_SMP_ATTR_LINEAR_FORWARD_TABLE, simib_unicast_table, true },
	{ IB_SMP_ATTR_MCAST_FORWARD_TABLE, simib_multicast_table, true },
};

bool simib_sma(struct simib_port *entry, struct ib_smp *smp)
{
	const struct simib_request req = {
		.node = entry->node,
		.entry = entry,
		.modifier = be32_to_cpu(smp->attr_mod),
		.set = smp->method == IB_MGMT_METHOD_SET,
		.data = smp->data,
	};
	bool directed = smp->mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE;
	u16 status = SIMIB_UNSUPPORTED;
	int i;

	lockdep_assert_held(&simib_lock);

	if ((!directed && smp->mgmt_class != IB_MGMT_CLASS_SUBN_LID_ROUTED) ||
	    (!req.set && smp->method != IB_MGMT_METHOD_GET))
		return false;
	/* That is for a subnet manager on this adapter to answer. */
	if (smp->attr_id == IB_SMP_ATTR_SM_INFO && (be32_to_cpu(entry->info.cap_mask) & IB_PORT_SM))
		return false;

	if (!req.set)
		memset(smp->data, 0, sizeof(smp->data));
	for (i = 0; i < ARRAY_SIZE(simib_attributes); i++) {
		if (simib_attributes[i].id == smp->attr_id &&
		    (req.node->tables || !simib_attributes[i].switch_only))
			status = simib_attributes[i].handle(&req);
	}
	smp->method = IB_MGMT_METHOD_GET_RESP;
	smp->status = cpu_to_be16(status) | (directed ? IB_SMP_DIRECTION : 0);
	return true;
}
EXPORT_SYMBOL_GPL(simib_sma);
