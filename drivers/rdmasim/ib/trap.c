// SPDX-License-Identifier: GPL-2.0
/* The traps by which a switch reports a link's change, and an adapter one of its own. */

#include "fabric.h"

#define SIMIB_TRAP_LINK_CHANGE	128
#define SIMIB_TRAP_LOCAL_CHANGE	144
#define SIMIB_URGENT_GENERIC	0x81
#define SIMIB_INFO_GENERIC	0x84

static void simib_fill_notice(struct ib_mad_notice_attr *notice, struct simib_port *port)
{
	struct simib_node *node = port->node;

	notice->issuer_lid = port->info.lid;
	if (node->tables) {
		notice->generic_type = SIMIB_URGENT_GENERIC;
		notice->prod_type_lsb = cpu_to_be16(RDMA_NODE_IB_SWITCH);
		notice->trap_num = cpu_to_be16(SIMIB_TRAP_LINK_CHANGE);
		memcpy(notice->details.raw_data.details, &port->info.lid, sizeof(port->info.lid));
		return;
	}

	notice->generic_type = SIMIB_INFO_GENERIC;
	notice->prod_type_lsb = cpu_to_be16(RDMA_NODE_IB_CA);
	notice->trap_num = cpu_to_be16(SIMIB_TRAP_LOCAL_CHANGE);
	notice->details.ntc_144.lid = port->info.lid;
	notice->details.ntc_144.new_cap_mask = port->info.cap_mask;
	/* The lowest bit of each stands for a new description. */
	notice->details.ntc_144.local_changes = node->renamed;
	notice->details.ntc_144.change_flags = node->renamed;
	node->renamed = false;
}

/* Tells the subnet manager once. If that is lost, its next full sweep finds the change. */
void simib_send_trap(struct work_struct *work)
{
	struct simib_port *port = simib_end_port(container_of(work, struct simib_node, trap));
	struct sk_buff *skb = alloc_skb(sizeof(struct simib_datagram), GFP_KERNEL);
	struct simib_datagram *trap;

	if (!skb)
		return;

	trap = skb_put_zero(skb, sizeof(*trap));
	spin_lock_bh(&simib_lock);
	trap->packet.dlid = be16_to_cpu(port->info.sm_lid);
	trap->packet.slid = simib_lid(port);
	simib_fill_notice((struct ib_mad_notice_attr *)trap->smp.data, port);
	spin_unlock_bh(&simib_lock);
	if (!trap->packet.dlid)
		return kfree_skb(skb);

	trap->packet.vl15 = true;
	trap->packet.opcode = IB_OPCODE_UD_SEND_ONLY;
	trap->packet.pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	trap->smp.base_version = IB_MGMT_BASE_VERSION;
	trap->smp.mgmt_class = IB_MGMT_CLASS_SUBN_LID_ROUTED;
	trap->smp.class_version = 1;
	trap->smp.method = IB_MGMT_METHOD_TRAP;
	trap->smp.tid = cpu_to_be64(ktime_get_ns() & U32_MAX);
	trap->smp.attr_id = IB_SMP_ATTR_NOTICE;
	simib_send(port, skb);
}

/* Changes the CapabilityMask of an adapter's port. */
void simib_change_capabilities(struct simib_port *port, u32 set, u32 clear)
{
	struct ib_port_info *info = &port->info;
	__be32 before;

	spin_lock_bh(&simib_lock);
	before = info->cap_mask;
	info->cap_mask = (before | cpu_to_be32(set)) & ~cpu_to_be32(clear);
	if (info->cap_mask != before && simib_state(port) != IB_PORT_DOWN)
		schedule_work(&port->node->trap);
	spin_unlock_bh(&simib_lock);
}
EXPORT_SYMBOL_GPL(simib_change_capabilities);

void simib_describe(struct simib_node *node, const char *description)
{
	spin_lock_bh(&simib_lock);
	memcpy(node->description, description, sizeof(node->description));
	node->renamed = true;
	schedule_work(&node->trap);
	spin_unlock_bh(&simib_lock);
}
EXPORT_SYMBOL_GPL(simib_describe);
