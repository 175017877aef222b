// SPDX-License-Identifier: GPL-2.0
/* Nodes as they are at power-on, and the cables that are plugged into them. */

#include <linux/slab.h>

#include "fabric.h"
#include "speeds.h"

spinlock_t simib_lock = __SPIN_LOCK_UNLOCKED(simib_lock); /* fabric.h says what it protects */
EXPORT_SYMBOL_GPL(simib_lock);

#define SIMIB_VL0_TO_7		4
#define SIMIB_ENDLESS_LIFE	0x1f
#define SIMIB_OPTIMIZED_SL_MAP	0x01

void simib_put_state(struct simib_port *port, enum ib_port_state state)
{
	u8 physical = port->disabled ? IB_PORT_PHYS_STATE_DISABLED :
		      state == IB_PORT_DOWN ? IB_PORT_PHYS_STATE_POLLING :
					      IB_PORT_PHYS_STATE_LINK_UP;

	port->info.linkspeed_portstate = (port->info.linkspeed_portstate & 0xf0) | state;
	port->info.portphysstate_linkdown = physical << 4 | IB_PORT_PHYS_STATE_POLLING;
}

static void simib_put_kind(struct simib_port *port, u8 width, u16 speed)
{
	struct ib_port_info *info = &port->info;
	unsigned int lanes = ib_width_enum_to_int(width);
	/* Faster ones have fields of their own. */
	u8 base = min_t(u16, speed, IB_SPEED_QDR);

	port->speed = speed;
	port->mbps = lanes * simib_speeds[ilog2(speed)].mbps;
	info->link_width_supported = IB_WIDTH_1X | (lanes > 4 ? IB_WIDTH_4X : 0) | width;
	info->link_width_enabled = info->link_width_supported;
	info->link_width_active = width;
	info->linkspeed_portstate = (2 * base - 1) << 4 | simib_state(port);
	info->linkspeedactive_enabled = base << 4 | (2 * base - 1);
}

/* @kind is as "4xQDR". */
int simib_plug(struct simib_port *one, struct simib_port *other, const char *kind)
{
	unsigned int speed;
	char name[16];
	u8 width;

	lockdep_assert_held(&simib_lock);

	if (one == other || one->peer || other->peer)
		return -EBUSY;

	for (width = IB_WIDTH_1X; width <= IB_WIDTH_2X; width *= 2) {
		for (speed = 0; speed < ARRAY_SIZE(simib_speeds); speed++) {
			scnprintf(name, sizeof(name), "%dx%s", ib_width_enum_to_int(width),
				  simib_speeds[speed].name);
			if (strcmp(name, kind))
				continue;

			one->peer = other;
			other->peer = one;
			simib_put_kind(one, width, BIT(speed));
			simib_put_kind(other, width, BIT(speed));
			return 0;
		}
	}
	return -EINVAL;
}

static void simib_port_init(struct simib_port *port)
{
	struct ib_port_info *info = &port->info;
	u8 vl;

	simib_put_kind(port, IB_WIDTH_4X, IB_SPEED_QDR);
	info->neighbormtu_mastersmsl = IB_MTU_4096 << 4;
	info->inittypereply_mtucap = IB_MTU_4096;
	info->vlcap_inittype = SIMIB_VL0_TO_7 << 4;
	info->operationalvl_pei_peo_fpi_fpo = SIMIB_VL0_TO_7 << 4;
	info->vl_arb_high_cap = SIMIB_ARBITER_ENTRIES;
	info->vl_arb_low_cap = SIMIB_ARBITER_ENTRIES;
	info->vlstallcnt_hoqlife = SIMIB_ENDLESS_LIFE;
	for (vl = 0; vl < SIMIB_DATA_VLS; vl++)
		port->low[vl] = (struct simib_weight){ vl, 1 };
	port->pkeys[0] = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	/* A switch's own port has no link to wait for. */
	simib_put_state(port, port->number ? IB_PORT_DOWN : IB_PORT_ACTIVE);
	if (port != simib_end_port(port->node))
		return;

	info->gid_prefix = cpu_to_be64(0xfe80ULL << 48);
	info->guid_cap = 1;
	info->resv_resptimevalue = 16;
	info->cap_mask = cpu_to_be32(IB_PORT_SL_MAP_SUP | IB_PORT_SYS_IMAGE_GUID_SUP |
				     IB_PORT_EXTENDED_SPEEDS_SUP | IB_PORT_CAP_MASK2_SUP |
				     IB_PORT_TRAP_SUP);
	if (port->number)
		info->cap_mask |= cpu_to_be32(IB_PORT_CLIENT_REG_SUP | IB_PORT_CAP_MASK_NOTICE_SUP);
}

static struct simib_tables *simib_tables_new(void)
{
	struct simib_tables *tables = kzalloc(sizeof(*tables), GFP_KERNEL);

	if (!tables)
		return NULL;

	tables->info.linear_cap = cpu_to_be16(SIMIB_UNICAST_LIDS);
	tables->info.multicast_cap = cpu_to_be16(SIMIB_MULTICAST_LIDS);
	tables->info.enforcement_cap = cpu_to_be16(SIMIB_PKEYS);
	tables->info.life_state = SIMIB_OPTIMIZED_SL_MAP;
	/* It can enforce partitions in both directions. */
	tables->info.abilities = 0xc0;
	return tables;
}

static void simib_tables_free(struct simib_tables *tables)
{
	unsigned int i;

	for (i = 0; tables && i < ARRAY_SIZE(tables->unicast); i++)
		kfree(tables->unicast[i]);
	for (i = 0; tables && i < ARRAY_SIZE(tables->multicast); i++)
		kfree(tables->multicast[i]);
	kfree(tables);
}

/* An adapter if @switch_ports is zero. */
struct simib_node *simib_node_new(unsigned int switch_ports)
{
	unsigned int count = switch_ports ?: 1, i;
	u8 (*maps)[SIMIB_SLS / 2];
	struct simib_node *node;

	node = kvzalloc(struct_size(node, ports, count + 1), GFP_KERNEL);
	if (!node)
		return NULL;

	node->port_count = count;
	node->tables = switch_ports ? simib_tables_new() : NULL;
	maps = kvcalloc((count + 1) * (switch_ports + 1), sizeof(*maps), GFP_KERNEL);
	node->ports[0].sl_to_vl = maps;
	if (!maps || (switch_ports && !node->tables)) {
		simib_node_free(node);
		return NULL;
	}

	for (i = 0; i <= count; i++) {
		node->ports[i].node = node;
		node->ports[i].number = i;
		node->ports[i].sl_to_vl = maps + i * (switch_ports + 1);
		simib_port_init(&node->ports[i]);
	}
	return node;
}

void simib_node_free(struct simib_node *node)
{
	unsigned int i;

	for (i = 0; i <= node->port_count; i++)
		kfree(node->ports[i].link);
	kvfree(node->ports[0].sl_to_vl);
	simib_tables_free(node->tables);
	kvfree(node);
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
EXPORT_SYMBOL_GPL(simib_find_pkey);
