// SPDX-License-Identifier: GPL-2.0
/*
 * Management packets at a switch, or at an adapter that is not live. For a live
 * one, the RDMA core does all this.
 */

#include "fabric.h"

/* Sends @skb on from the node itself, to a LID. */
static void simib_readdress(struct simib_node *node, u16 lid, struct sk_buff *skb)
{
	simib_packet(skb)->dlid = lid;
	simib_packet(skb)->slid = simib_lid(simib_end_port(node));
	if (node->tables)
		simib_forward(node->ports, skb);
	else
		simib_transmit(simib_end_port(node), 0, skb);
}

static void simib_next_hop(struct simib_port *entry, unsigned int exit, struct sk_buff *skb)
{
	simib_packet(skb)->dlid = SIMIB_PERMISSIVE_LID;
	simib_packet(skb)->slid = SIMIB_PERMISSIVE_LID;
	simib_relay(entry, exit, skb);
}

/* Lets the node's agents answer, and sends that back the way that the request came. */
static void simib_respond(struct simib_port *entry, struct sk_buff *skb)
{
	struct simib_datagram *datagram = simib_datagram(skb);
	struct simib_packet *packet = simib_packet(skb);

	if (!(packet->vl15 ? simib_sma(entry, &datagram->smp) :
			     simib_pma(entry->node, &datagram->mad)))
		return kfree_skb(skb);

	packet->captured = false;
	swap(packet->qpn, datagram->source_qpn);
	swap(packet->grh.sgid, packet->grh.dgid);
	if (packet->dlid == SIMIB_PERMISSIVE_LID)
		simib_next_hop(entry->node->ports, entry->number, skb);
	else
		simib_readdress(entry->node, packet->slid, skb);
}

/*
 * Directed routing, as in section 14.2.2 of the specification. A request comes
 * to the Nth node of its path with the hop pointer at N, and the response with
 * N + 1. A stretch that is routed by LID may come before or after the path.
 */
static void simib_direct(struct simib_port *entry, struct sk_buff *skb, struct ib_smp *smp)
{
	bool outward = !ib_get_smp_direction(smp);
	u8 hop = smp->hop_ptr;

	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || hop > smp->hop_cnt + 1)
		return kfree_skb(skb);

	if (outward && hop && hop <= smp->hop_cnt)
		smp->return_path[hop] = entry->number;
	if (outward && hop >= smp->hop_cnt &&
	    (hop > smp->hop_cnt || smp->dr_dlid == IB_LID_PERMISSIVE))
		return simib_respond(entry, skb);
	/* An adapter passes nothing on. */
	if (!entry->node->tables || (!outward && !hop))
		return kfree_skb(skb);

	smp->hop_ptr += outward ? 1 : -1;
	if (!smp->hop_ptr || smp->hop_ptr > smp->hop_cnt)
		simib_readdress(entry->node, be16_to_cpu(outward ? smp->dr_dlid : smp->dr_slid), skb);
	else
		simib_next_hop(entry, (outward ? smp->initial_path : smp->return_path)[smp->hop_ptr],
			       skb);
}

/* @skb is for the node at @entry. */
void simib_answer(struct simib_port *entry, struct sk_buff *skb)
{
	struct simib_datagram *datagram = simib_datagram(skb);

	if (!datagram || simib_is_multicast(datagram->packet.dlid))
		kfree_skb(skb);
	else if (datagram->packet.vl15 &&
		 datagram->smp.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		simib_direct(entry, skb, &datagram->smp);
	else
		simib_respond(entry, skb);
}
EXPORT_SYMBOL_GPL(simib_answer);
