// SPDX-License-Identifier: GPL-2.0
/* What every family of adapters does with a packet that leaves its port, or enters it. */

#include <linux/module.h>

#include "../../disturb/tamper.h"
#include "fabric.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define SIMIB_GRH_VERSION	6
#define SIMIB_NEXT_HEADER_BTH	0x1b

/* If lab_disturb was there first */
static bool (*simib_tamper)(struct sk_buff *skb, int bth, const void *receiver,
			    struct sk_buff_head *instead);

/* lab_disturb never goes, so the reference to it is not given back. */
void simib_edge_init(void)
{
	simib_tamper = symbol_get(lab_tamper);
}

/* @counter is one of the two in a port's PortInfo. */
void simib_count_violation(__be16 *counter)
{
	spin_lock_bh(&simib_lock);
	if (be16_to_cpu(*counter) < U16_MAX)
		be16_add_cpu(counter, 1);
	spin_unlock_bh(&simib_lock);
}
EXPORT_SYMBOL_GPL(simib_count_violation);

/* Whether the port's P_Key at @index lets @packet in. If not, that is counted. */
bool simib_pkey_admits(struct simib_port *port, unsigned int index,
		       const struct simib_packet *packet)
{
	if (index < SIMIB_PKEYS && simib_pkeys_match(port->pkeys[index], packet->pkey))
		return true;

	simib_count_violation(&port->info.pkey_violations);
	return false;
}
EXPORT_SYMBOL_GPL(simib_pkey_admits);

void simib_set_lids(struct simib_packet *packet, const struct simib_port *port, u16 dlid,
		    u8 path_bits)
{
	packet->dlid = dlid;
	packet->slid = dlid == SIMIB_PERMISSIVE_LID ? dlid :
		       simib_lid(port) | (path_bits & simib_path_mask(port));
}
EXPORT_SYMBOL_GPL(simib_set_lids);

/* @skb has its whole length already. */
void simib_fill_grh(struct sk_buff *skb, const struct simib_port *port,
		    const struct ib_global_route *route)
{
	struct simib_packet *packet = simib_packet(skb);

	packet->global = true;
	packet->grh = (struct ib_grh) {
		.version_tclass_flow = cpu_to_be32(SIMIB_GRH_VERSION << 28 |
						   route->traffic_class << 20 |
						   (route->flow_label & IB_GRH_FLOWLABEL_MASK)),
		.paylen = cpu_to_be16(skb->len - SIMIB_LINK_HEADER),
		.next_hdr = SIMIB_NEXT_HEADER_BTH,
		.hop_limit = route->hop_limit,
		.sgid.global.subnet_prefix = READ_ONCE(port->info.gid_prefix),
		.sgid.global.interface_id = port->node->port_guid,
		.dgid = route->dgid,
	};
}
EXPORT_SYMBOL_GPL(simib_fill_grh);

/* Returns whether @skb is to be sent. If not, a fault has taken it. */
bool simib_leaves(struct simib_port *from, const char *device, u32 qpn, struct sk_buff *skb)
{
	trace_simib_xmit(device, qpn, skb);
	return !simib_mad_intercept(from, skb);
}
EXPORT_SYMBOL_GPL(simib_leaves);

/* Adds @skb to @packets, or what a trial makes of it. Those may lack any header but the BTH. */
void simib_enter(struct sk_buff *skb, const void *receiver, struct sk_buff_head *packets)
{
	if (simib_tamper && simib_tamper(skb, SIMIB_LINK_HEADER, receiver, packets))
		return kfree_skb(skb);

	simib_mad_arrived(skb);
	__skb_queue_tail(packets, skb);
}
EXPORT_SYMBOL_GPL(simib_enter);
