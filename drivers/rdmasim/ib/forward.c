// SPDX-License-Identifier: GPL-2.0
/* Which ports a packet leaves a node by. */

#include "fabric.h"

void simib_relay(struct simib_port *entry, unsigned int exit, struct sk_buff *skb)
{
	if (!exit || exit > entry->node->port_count)
		return simib_discard(entry, SIMIB_RELAY_ERRORS, skb);

	simib_transmit(&entry->node->ports[exit], entry->number, skb);
}

static void simib_flood(struct simib_port *entry, unsigned int group, struct sk_buff *skb)
{
	const __be16 *masks = NULL;
	struct sk_buff *copy;
	unsigned int exit;

	if (group < SIMIB_MULTICAST_LIDS)
		masks = entry->node->tables->multicast[group / SIMIB_MULTICAST_PIECE];

	for (exit = 1; masks && exit <= entry->node->port_count; exit++) {
		__be16 mask = masks[exit / 16 * SIMIB_MULTICAST_PIECE + group % SIMIB_MULTICAST_PIECE];

		if (exit == entry->number || !(be16_to_cpu(mask) & BIT(exit % 16)))
			continue;
		copy = skb_clone(skb, GFP_ATOMIC);
		if (copy)
			simib_relay(entry, exit, copy);
	}
	consume_skb(skb);
}

static u8 simib_look_up(const struct simib_tables *tables, u16 lid)
{
	const u8 *piece;

	if (!lid || lid > be16_to_cpu(tables->info.linear_top))
		return SIMIB_NO_PORT;

	piece = tables->unicast[lid / SIMIB_UNICAST_PIECE];
	return piece ? piece[lid % SIMIB_UNICAST_PIECE] : SIMIB_NO_PORT;
}

/* By a switch's tables. Returns false, and leaves @skb, if they route it to the switch itself. */
bool simib_forward(struct simib_port *entry, struct sk_buff *skb)
{
	struct simib_node *node = entry->node;
	u16 lid = simib_packet(skb)->dlid;
	u8 exit = simib_look_up(node->tables, lid);

	if (simib_is_multicast(lid))
		simib_flood(entry, lid - SIMIB_UNICAST_LIDS, skb);
	else if (exit == entry->number)
		simib_discard(entry, SIMIB_RELAY_ERRORS, skb);
	else if (exit || !simib_owns_lid(node->ports, lid))
		simib_relay(entry, exit, skb);
	else
		return false;
	return true;
}
