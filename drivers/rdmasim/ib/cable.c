// SPDX-License-Identifier: GPL-2.0
/* A packet's way out of one port and into the next: what each end checks and counts. */

#include "fabric.h"

#define SIMIB_LIFE_UNIT_NS	4096LL
#define SIMIB_LONGEST_LIFE	19

/* Packets that their nodes have yet to look at. The control block of each has its port. */
static struct sk_buff_head simib_arrivals = SIMIB_EMPTY_QUEUE(simib_arrivals);

void simib_arrive(struct simib_port *port, struct sk_buff *skb)
{
	*(struct simib_port **)skb->cb = port;
	__skb_queue_tail(&simib_arrivals, skb);
}

struct sk_buff *simib_next_arrival(struct simib_port **port)
{
	struct sk_buff *skb = __skb_dequeue(&simib_arrivals);

	if (skb)
		*port = *(struct simib_port **)skb->cb;
	return skb;
}

static unsigned int simib_operational_vls(const struct simib_port *port)
{
	return BIT(port->info.operationalvl_pei_peo_fpi_fpo >> 4) / 2;
}

static bool simib_filters_out(const struct simib_port *port, u8 direction,
			      const struct simib_packet *packet)
{
	/* Even a limited member's port passes what another limited member sends. */
	return !packet->vl15 && port->node->tables &&
	       (port->info.operationalvl_pei_peo_fpi_fpo & direction) &&
	       simib_find_pkey(port, packet->pkey | cpu_to_be16(0x8000)) < 0;
}

static bool simib_can_send(const struct simib_port *exit, unsigned int vl,
			   const struct simib_packet *packet)
{
	if (packet->vl15)
		return simib_state(exit) != IB_PORT_DOWN;
	return simib_state(exit) == IB_PORT_ACTIVE && simib_state(exit->peer) >= IB_PORT_ARMED &&
	       vl < simib_operational_vls(exit) &&
	       packet->payload <= ib_mtu_enum_to_int(exit->info.neighbormtu_mastersmsl >> 4);
}

/* The last of @skb has gone over the cable at @exit. */
void simib_cross(struct simib_port *exit, unsigned int lane, struct sk_buff *skb)
{
	const struct simib_packet *packet = simib_packet(skb);
	u32 words = simib_wire_bytes(skb) / 4;
	struct simib_port *peer = exit->peer;

	simib_count(exit, SIMIB_XMIT_PACKETS, 1);
	simib_count(exit, SIMIB_XMIT_WORDS, words);
	simib_count(peer, SIMIB_RCV_PACKETS, 1);
	simib_count(peer, SIMIB_RCV_WORDS, words);
	if (!packet->vl15) {
		simib_count(exit, SIMIB_XMIT_WORDS_SL + packet->sl, words);
		simib_count(peer, SIMIB_RCV_WORDS_SL + packet->sl, words);
	}

	if (!packet->vl15 && lane >= simib_operational_vls(peer))
		simib_discard(peer, SIMIB_RCV_ERRORS, skb);
	else if (simib_filters_out(peer, SIMIB_ENFORCE_INBOUND, packet))
		simib_discard(peer, SIMIB_RCV_CONSTRAINT_ERRORS, skb);
	else if (!peer->node->tables && packet->dlid < SIMIB_UNICAST_LIDS &&
		 !simib_owns_lid(peer, packet->dlid))
		kfree_skb(skb);
	else
		simib_arrive(peer, skb);
}

/* @entry is the number of the port by which @skb came to a switch, and otherwise zero. */
void simib_transmit(struct simib_port *exit, unsigned int entry, struct sk_buff *skb)
{
	const struct simib_packet *packet = simib_packet(skb);
	u8 pair = exit->sl_to_vl[entry][packet->sl / 2];
	u8 vl = packet->sl % 2 ? pair & 0xf : pair >> 4;
	unsigned int lane = packet->vl15 ? SIMIB_MANAGEMENT_LANE : vl;

	lockdep_assert_held(&simib_lock);

	if (!exit->peer || !simib_can_send(exit, vl, packet))
		return simib_discard(exit, SIMIB_XMIT_DISCARDS, skb);
	if (simib_filters_out(exit, SIMIB_ENFORCE_OUTBOUND, packet))
		return simib_discard(exit, SIMIB_XMIT_CONSTRAINT_ERRORS, skb);

	simib_capture(skb, vl);
	if (!exit->link || !exit->link->word_ps)
		simib_cross(exit, lane, skb);
	else if (!simib_link_send(exit->link, lane, skb, simib_wire_bytes(skb)))
		simib_discard(exit, packet->vl15 ? SIMIB_VL15_DROPPED : SIMIB_XMIT_DISCARDS, skb);
}

/* Gives the port's link, if it has one, what the subnet manager has set. */
void simib_configure_link(struct simib_port *port)
{
	u8 life = port->info.vlstallcnt_hoqlife & 0x1f;
	struct simib_link *link = port->link;

	if (!link)
		return;

	/* Only a switch discards what has waited too long. */
	link->life = port->node->tables && life <= SIMIB_LONGEST_LIFE ? SIMIB_LIFE_UNIT_NS << life : 0;
	link->stall_count = port->info.vlstallcnt_hoqlife >> 5;
	link->arbiter.high_limit = port->info.vl_high_limit;
	memcpy(link->arbiter.high.entries, port->high, sizeof(port->high));
	memcpy(link->arbiter.low.entries, port->low, sizeof(port->low));
	/* One lane needs no table. */
	if (simib_operational_vls(port) == 1)
		link->arbiter.low.entries[0] = (struct simib_weight){ 0, 1 };
	simib_link_update(link);
}
