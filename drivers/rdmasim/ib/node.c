// SPDX-License-Identifier: GPL-2.0
/* Nodes as they are at power-on, and the states of their links. */

#include <linux/slab.h>

#include "fabric.h"

DEFINE_SPINLOCK(simib_lock);

#define SIMIB_VL0_TO_7		4
#define SIMIB_NO_PORT		0xff

static void simib_put_state(struct simib_port *port, enum ib_port_state state)
{
	u8 physical = port->disabled ? IB_PORT_PHYS_STATE_DISABLED :
		      state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					      IB_PORT_PHYS_STATE_LINK_UP;

	port->info.linkspeed_portstate = (port->info.linkspeed_portstate & 0xf0) | state;
	port->info.portphysstate_linkdown = physical << 4 | IB_PORT_PHYS_STATE_POLLING;
}

/* Every link is 4X QDR, with eight data VLs. */
static void simib_port_init(struct simib_port *port)
{
	const u8 speeds = IB_SPEED_SDR | IB_SPEED_DDR | IB_SPEED_QDR;
	struct ib_port_info *info = &port->info;

	info->link_width_supported = IB_WIDTH_1X | IB_WIDTH_4X;
	info->link_width_enabled = info->link_width_supported;
	info->link_width_active = IB_WIDTH_4X;
	info->linkspeed_portstate = speeds << 4;
	info->linkspeedactive_enabled = IB_SPEED_QDR << 4 | speeds;
	info->neighbormtu_mastersmsl = IB_MTU_4096 << 4;
	info->inittypereply_mtucap = IB_MTU_4096;
	info->vlcap_inittype = SIMIB_VL0_TO_7 << 4;
	info->operationalvl_pei_peo_fpi_fpo = SIMIB_VL0_TO_7 << 4;
	info->vl_arb_high_cap = 8;
	info->vl_arb_low_cap = 8;
	port->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	/* A switch's own port has no link to wait for. */
	simib_put_state(port, port->number ? IB_PORT_DOWN : IB_PORT_ACTIVE);
	if (port != simib_end_port(port->node))
		return;

	info->gid_prefix = cpu_to_be64(0xfe80ULL << 48);
	info->guid_cap = 1;
	info->resv_resptimevalue = 16;
	info->cap_mask = cpu_to_be32(IB_PORT_SL_MAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP |
				     (port->number ? IB_PORT_CLIENT_REG_SUP : IB_PORT_TRAP_SUP));
}

static struct simib_tables *simib_tables_new(void)
{
	struct simib_tables *tables = kvzalloc(sizeof(*tables), GFP_KERNEL);

	if (!tables)
		return NULL;

	tables->info.linear_cap = cpu_to_be16(SIMIB_UNICAST_LIDS);
	tables->info.multicast_cap = cpu_to_be16(SIMIB_MULTICAST_LIDS);
	tables->info.enforcement_cap = cpu_to_be16(SIMIB_PKEYS);
	/* It can enforce partitions in both directions. */
	tables->info.abilities = 0xc0;
	memset(tables->unicast, SIMIB_NO_PORT, sizeof(tables->unicast));
	return tables;
}

/* An adapter if @switch_ports is zero. */
struct simib_node *simib_node_new(unsigned int switch_ports)
{
	unsigned int count = switch_ports ?: 1, i;
	struct simib_node *node;

	node = kvzalloc(struct_size(node, ports, count + 1), GFP_KERNEL);
	if (!node)
		return NULL;

	node->port_count = count;
	INIT_WORK(&node->trap, simib_send_trap);
	node->tables = switch_ports ? simib_tables_new() : NULL;
	if (switch_ports && !node->tables)
		goto free;

	for (i = 0; i <= count; i++) {
		struct simib_port *port = &node->ports[i];

		port->node = node;
		port->number = i;
		port->sl_to_vl = kcalloc(switch_ports + 1, sizeof(*port->sl_to_vl), GFP_KERNEL);
		if (!port->sl_to_vl)
			goto free;
		simib_port_init(port);
	}
	return node;

free:
	simib_node_free(node);
	return NULL;
}

void simib_node_free(struct simib_node *node)
{
	unsigned int i;

	for (i = 0; i <= node->port_count; i++)
		kfree(node->ports[i].sl_to_vl);
	kvfree(node->tables);
	kvfree(node);
}

void simib_event(struct simib_node *node, enum ib_event_type type)
{
	struct ib_event event = { .device = node->ibdev, .element.port_num = 1, .event = type };

	lockdep_assert_held(&simib_lock);

	if (node->ibdev && ib_device_try_get(node->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(node->ibdev);
	}
}

void simib_set_state(struct simib_port *port, enum ib_port_state state)
{
	enum ib_port_state before = simib_state(port);
	struct simib_node *node = port->node;

	lockdep_assert_held(&simib_lock);

	simib_put_state(port, state);
	if (state == before)
		return;

	if (state == IB_PORT_ACTIVE || before == IB_PORT_ACTIVE)
		simib_event(node, state == IB_PORT_ACTIVE ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	if (state == IB_PORT_DOWN)
		port->counters[SIMIB_LINK_DOWNED]++;
	if (node->tables && state <= IB_PORT_INIT) {
		node->tables->info.life_state |= SIMIB_PORT_STATE_CHANGE;
		schedule_work(&node->trap);
	}
}

/* Drops the link, and brings it up to Init again unless something forbids that. */
void simib_retrain(struct simib_port *port)
{
	struct simib_port *peer = port->peer;

	simib_set_state(port, IB_PORT_DOWN);
	if (!peer)
		return;

	simib_set_state(peer, IB_PORT_DOWN);
	if (port->unplugged || port->disabled || peer->disabled)
		return;

	simib_set_state(port, IB_PORT_INIT);
	simib_set_state(peer, IB_PORT_INIT);
}

/* The index of an entry that admits @pkey, a full member's before a limited one's, or -1. */
int simib_find_pkey(const struct simib_port *port, __be16 pkey)
{
	int i, found = -1;

	for (i = 0; i < SIMIB_PKEYS; i++) {
		if (!simib_pkeys_match(port->pkeys[i], pkey))
			continue;
		if (be16_to_cpu(port->pkeys[i]) & 0x8000)
			return i;
		found = i;
	}
	return found;
}
