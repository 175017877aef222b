// SPDX-License-Identifier: GPL-2.0
/*
 * A packet's journey. It crosses the whole fabric in its sender's context and
 * under one hold of the lock, and adapters get it after that.
 */

#include "fabric.h"

/* Ends a journey through tables that form a loop. */
#define SIMIB_MOST_STEPS	(4 * SIMIB_MAX_SWITCHES)
/* The LRH, in words. */
#define SIMIB_LRH_WORDS		2

struct simib_journey {
	struct sk_buff_head at_switches;
	struct sk_buff_head at_adapters;
};

/* In the control block of an skb in one of those queues */
union simib_place {
	struct simib_port *entry;
	struct ib_device *ibdev;
};

static union simib_place *simib_place(struct sk_buff *skb)
{
	return (union simib_place *)skb->cb;
}

static void simib_discard(struct simib_port *port, enum simib_counter why, struct sk_buff *skb)
{
	port->counters[why]++;
	kfree_skb(skb);
}

static void simib_arrive(struct simib_journey *journey, struct simib_port *port,
			 struct sk_buff *skb)
{
	struct simib_node *node = port->node;

	if (node->tables) {
		simib_place(skb)->entry = port;
		__skb_queue_tail(&journey->at_switches, skb);
	} else if (node->ibdev && ib_device_try_get(node->ibdev)) {
		simib_mad_arrived(skb);
		simib_place(skb)->ibdev = node->ibdev;
		__skb_queue_tail(&journey->at_adapters, skb);
	} else {
		kfree_skb(skb);
	}
}

static bool simib_filters_out(const struct simib_port *port, u8 direction,
			      const struct simib_packet *packet)
{
	/* Even a limited member's port passes what another limited member sends. */
	return !packet->vl15 && port->node->tables &&
	       (port->info.operationalvl_pei_peo_fpi_fpo & direction) &&
	       simib_find_pkey(port, packet->pkey | cpu_to_be16(0x8000)) < 0;
}

static bool simib_has_lane(const struct simib_port *exit, unsigned int entry,
			   const struct simib_packet *packet)
{
	u8 pair = exit->sl_to_vl[entry][packet->sl / 2];

	if (packet->vl15)
		return simib_state(exit) != IB_PORT_DOWN;
	return simib_state(exit) == IB_PORT_ACTIVE && simib_state(exit->peer) >= IB_PORT_ARMED &&
	       (packet->sl % 2 ? pair & 0xf : pair >> 4) != 15;
}

static void simib_count(struct simib_port *exit, const struct sk_buff *skb)
{
	const struct simib_packet *packet = simib_packet(skb);
	u32 words = SIMIB_LRH_WORDS + (skb->len - SIMIB_LINK_HEADER) / 4 +
		    (packet->global ? sizeof(packet->grh) / 4 : 0);

	exit->counters[SIMIB_XMIT_PACKETS]++;
	exit->counters[SIMIB_XMIT_WORDS] += words;
	exit->peer->counters[SIMIB_RCV_PACKETS]++;
	exit->peer->counters[SIMIB_RCV_WORDS] += words;
	if (packet->vl15)
		return;

	exit->counters[SIMIB_XMIT_WORDS_SL + packet->sl] += words;
	exit->peer->counters[SIMIB_RCV_WORDS_SL + packet->sl] += words;
}

/* Over the cable at @exit. @entry is the number of the port by which it came to a switch. */
static void simib_cross(struct simib_journey *journey, struct simib_port *exit,
			unsigned int entry, struct sk_buff *skb)
{
	const struct simib_packet *packet = simib_packet(skb);
	struct simib_port *peer = exit->peer;

	if (!peer || !simib_has_lane(exit, entry, packet))
		return simib_discard(exit, SIMIB_XMIT_DISCARDS, skb);
	if (simib_filters_out(exit, SIMIB_ENFORCE_OUTBOUND, packet))
		return simib_discard(exit, SIMIB_XMIT_CONSTRAINT_ERRORS, skb);

	simib_count(exit, skb);
	if (simib_filters_out(peer, SIMIB_ENFORCE_INBOUND, packet))
		return simib_discard(peer, SIMIB_RCV_CONSTRAINT_ERRORS, skb);
	if (!peer->node->tables && packet->dlid < SIMIB_UNICAST_LIDS &&
	    !simib_owns_lid(peer, packet->dlid))
		return kfree_skb(skb);

	simib_arrive(journey, peer, skb);
}

static void simib_relay(struct simib_journey *journey, struct simib_port *entry,
			unsigned int exit, struct sk_buff *skb)
{
	if (!exit || exit > entry->node->port_count)
		return simib_discard(entry, SIMIB_RELAY_ERRORS, skb);

	simib_cross(journey, &entry->node->ports[exit], entry->number, skb);
}

static void simib_relay_by_lid(struct simib_journey *journey, struct simib_port *entry,
			       struct sk_buff *skb)
{
	const struct simib_tables *tables = entry->node->tables;
	u16 lid = simib_packet(skb)->dlid;
	bool listed = lid < SIMIB_UNICAST_LIDS && lid <= be16_to_cpu(tables->info.linear_top);

	simib_relay(journey, entry, listed ? tables->unicast[lid] : 0, skb);
}

static void simib_flood(struct simib_journey *journey, struct simib_port *entry,
			struct sk_buff *skb)
{
	unsigned int group = simib_packet(skb)->dlid - SIMIB_UNICAST_LIDS, exit;
	struct simib_node *node = entry->node;
	struct sk_buff *copy;

	for (exit = 1; group < SIMIB_MULTICAST_LIDS && exit <= node->port_count; exit++) {
		if (exit == entry->number ||
		    !(node->tables->multicast[group][exit / 16] & BIT(exit % 16)))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC);
		if (copy)
			simib_relay(journey, entry, exit, copy);
	}
	consume_skb(skb);
}

/* Sends @skb on from the switch's own port, to a LID. */
static void simib_readdress(struct simib_journey *journey, struct simib_node *node, u16 lid,
			    struct sk_buff *skb)
{
	simib_packet(skb)->dlid = lid;
	simib_packet(skb)->slid = simib_lid(node->ports);
	simib_relay_by_lid(journey, node->ports, skb);
}

static void simib_next_hop(struct simib_journey *journey, struct simib_port *entry,
			   unsigned int exit, struct sk_buff *skb)
{
	simib_packet(skb)->dlid = SIMIB_PERMISSIVE_LID;
	simib_packet(skb)->slid = SIMIB_PERMISSIVE_LID;
	simib_relay(journey, entry, exit, skb);
}

/* Lets the switch's agents answer, and sends that back the way that the request came. */
static void simib_answer(struct simib_journey *journey, struct simib_port *entry,
			 struct sk_buff *skb)
{
	struct simib_datagram *datagram = simib_datagram(skb);
	struct simib_packet *packet = simib_packet(skb);

	if (!datagram || !(packet->vl15 ? simib_sma(entry, &datagram->smp) :
					  simib_pma(entry->node, &datagram->mad)))
		return kfree_skb(skb);

	swap(packet->qpn, datagram->source_qpn);
	swap(packet->grh.sgid, packet->grh.dgid);
	if (packet->dlid == SIMIB_PERMISSIVE_LID)
		simib_next_hop(journey, entry->node->ports, entry->number, skb);
	else
		simib_readdress(journey, entry->node, packet->slid, skb);
}

/*
 * Directed routing, as in section 14.2.2 of the specification. A request comes
 * to the Nth node of its path with the hop pointer at N, and the response with
 * N + 1. A stretch that is routed by LID may come before or after the path.
 */
static void simib_direct(struct simib_journey *journey, struct simib_port *entry,
			 struct sk_buff *skb, struct ib_smp *smp)
{
	u8 hop = smp->hop_ptr;

	if (smp->hop_cnt >= IB_SMP_MAX_PATH_HOPS || hop > smp->hop_cnt + 1)
		return kfree_skb(skb);

	if (ib_get_smp_direction(smp)) {
		if (!hop)
			return kfree_skb(skb);
		if (!--smp->hop_ptr)
			return simib_readdress(journey, entry->node, be16_to_cpu(smp->dr_slid), skb);
		return simib_next_hop(journey, entry, smp->return_path[smp->hop_ptr], skb);
	}

	if (hop && hop <= smp->hop_cnt)
		smp->return_path[hop] = entry->number;
	if (hop < smp->hop_cnt)
		return simib_next_hop(journey, entry, smp->initial_path[++smp->hop_ptr], skb);
	if (hop > smp->hop_cnt || smp->dr_dlid == IB_LID_PERMISSIVE)
		return simib_answer(journey, entry, skb);

	smp->hop_ptr++;
	simib_readdress(journey, entry->node, be16_to_cpu(smp->dr_dlid), skb);
}

static void simib_switch(struct simib_journey *journey, struct simib_port *entry,
			 struct sk_buff *skb)
{
	struct simib_datagram *datagram = simib_datagram(skb);
	u16 lid = simib_packet(skb)->dlid;

	if (simib_is_multicast(lid))
		simib_flood(journey, entry, skb);
	else if (lid != SIMIB_PERMISSIVE_LID && !simib_owns_lid(entry->node->ports, lid))
		simib_relay_by_lid(journey, entry, skb);
	else if (datagram && datagram->packet.vl15 &&
		 datagram->smp.mgmt_class == IB_MGMT_CLASS_SUBN_DIRECTED_ROUTE)
		simib_direct(journey, entry, skb, &datagram->smp);
	else
		simib_answer(journey, entry, skb);
}

static void simib_set_out(struct simib_journey *journey, struct simib_port *from,
			  struct sk_buff *skb)
{
	u16 lid = simib_packet(skb)->dlid;
	struct sk_buff *echo;

	if (from->node->tables || simib_owns_lid(from, lid))
		return simib_arrive(journey, from, skb);

	echo = simib_is_multicast(lid) ? skb_clone(skb, GFP_ATOMIC) : NULL;
	if (echo)
		simib_arrive(journey, from, echo);
	simib_cross(journey, from, 0, skb);
}

/* @from is an adapter's port, or a switch's own. */
void simib_send(struct simib_port *from, struct sk_buff *skb)
{
	struct simib_journey journey;
	unsigned int steps = 0;

	__skb_queue_head_init(&journey.at_switches);
	__skb_queue_head_init(&journey.at_adapters);

	spin_lock_bh(&simib_lock);
	simib_set_out(&journey, from, skb);
	while ((skb = __skb_dequeue(&journey.at_switches))) {
		if (++steps > SIMIB_MOST_STEPS)
			simib_discard(simib_place(skb)->entry, SIMIB_RELAY_ERRORS, skb);
		else
			simib_switch(&journey, simib_place(skb)->entry, skb);
	}
	spin_unlock_bh(&simib_lock);

	while ((skb = __skb_dequeue(&journey.at_adapters))) {
		struct ib_device *ibdev = simib_place(skb)->ibdev;

		simib_receive(ibdev, skb);
		ib_device_put(ibdev);
	}
}
