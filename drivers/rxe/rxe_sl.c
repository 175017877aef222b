// SPDX-License-Identifier: GPL-2.0
/*
 * A VLAN device derives a tag's priority from skb->priority, by its egress map.
 * So to send on an SL is to find the skb->priority that the map turns into it.
 */

#include <linux/pkt_sched.h>

#include "rxe_sl.h"

static u8 rxe_connection_sl(struct rxe_pkt_info *pkt)
{
	return rdma_ah_get_sl(&pkt->qp->attr.ah_attr);
}

static u8 rxe_datagram_sl(struct rxe_pkt_info *pkt)
{
	struct rxe_ah *ah;
	u8 sl;

	/* An old provider puts the address in the request, without an SL. */
	if (!rxe_get_av(pkt, &ah) || !ah)
		return 0;

	sl = ah->sl;
	rxe_put(ah);
	return sl;
}

#if IS_ENABLED(CONFIG_VLAN_8021Q)
/* The maps became __rcu only lately. */
#define rxe_mapping(link) ((__force struct vlan_priority_tci_mapping *)READ_ONCE(link))

static void rxe_search_egress_map(struct sk_buff *skb, u16 qos)
{
	struct vlan_dev_priv *vlan = vlan_dev_priv(skb->dev);
	struct vlan_priority_tci_mapping *entry;
	int i;

	rcu_read_lock();
	for (i = 0; i < ARRAY_SIZE(vlan->egress_priority_map); i++) {
		for (entry = rxe_mapping(vlan->egress_priority_map[i]); entry;
		     entry = rxe_mapping(entry->next)) {
			if (READ_ONCE(entry->vlan_qos) == qos) {
				skb->priority = entry->priority;
				goto out;
			}
		}
	}
out:
	rcu_read_unlock();
}
#else
static void rxe_search_egress_map(struct sk_buff *skb, u16 qos)
{
}
#endif

static bool rxe_try_priority(struct sk_buff *skb, u32 priority, u16 qos)
{
	if (vlan_dev_get_egress_qos_mask(skb->dev, priority) != qos)
		return false;

	skb->priority = priority;
	return true;
}

/* Leaves @skb as it is if the map cannot give the priority. */
void __rxe_sl_mark(struct rxe_pkt_info *pkt, struct sk_buff *skb)
{
	u8 sl = pkt->mask & RXE_DETH_MASK ? rxe_datagram_sl(pkt) : rxe_connection_sl(pkt);
	u16 qos = (sl & RXE_SL_PRIORITY_MASK) << VLAN_PRIO_SHIFT;
	u32 priority;

	/* Every program that never chose an SL has 0, and its frames must not move. */
	if (!sl)
		return;

	/* Where several would do, the least surprising for a queueing discipline */
	if (rxe_try_priority(skb, skb->priority, qos) ||
	    rxe_try_priority(skb, sl & RXE_SL_PRIORITY_MASK, qos))
		return;

	/* What is not in the map gives 0, and so no entry need say so. */
	for (priority = 0; priority <= TC_PRIO_MAX + 1; priority++) {
		if (rxe_try_priority(skb, priority, qos))
			return;
	}
	rxe_search_egress_map(skb, qos);
}
