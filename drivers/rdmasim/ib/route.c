// SPDX-License-Identifier: GPL-2.0
/*
 * A packet's journey. Under one hold of the lock it goes as far as it can: to
 * the queue of a link that takes time, or else across the whole fabric. Live
 * adapters get it after that.
 */

#include "fabric.h"

/* Ends a journey through tables that form a loop. */
#define SIMIB_MOST_STEPS	(4 * SIMIB_MAX_SWITCHES)

/* Empty whenever the lock is free */
static struct sk_buff_head simib_deliveries = SIMIB_EMPTY_QUEUE(simib_deliveries);

/* In the control block of an skb there */
struct simib_delivery {
	void (*receive)(struct ib_device *ibdev, struct sk_buff *skb);
	struct ib_device *ibdev;
};

/* Calls @receive when the lock is free. */
void simib_deliver_later(struct ib_device *ibdev, struct sk_buff *skb,
			 void (*receive)(struct ib_device *ibdev, struct sk_buff *skb))
{
	if (!ibdev || !ib_device_try_get(ibdev))
		return kfree_skb(skb);

	*(struct simib_delivery *)skb->cb = (struct simib_delivery){ receive, ibdev };
	__skb_queue_tail(&simib_deliveries, skb);
}

/* Lets nodes handle what has arrived, and what arrives by that. */
void simib_route(void)
{
	struct simib_port *entry;
	unsigned int steps = 0;
	struct sk_buff *skb;

	lockdep_assert_held(&simib_lock);

	while ((skb = simib_next_arrival(&entry))) {
		if (entry->node->family)
			entry->node->family->receive(entry->node, skb);
		else if (entry->node->tables && ++steps > SIMIB_MOST_STEPS)
			simib_discard(entry, SIMIB_RELAY_ERRORS, skb);
		else if (!entry->node->tables || simib_packet(skb)->dlid == SIMIB_PERMISSIVE_LID ||
			 !simib_forward(entry, skb))
			simib_answer(entry, skb);
	}
}

/* An adapter may send at once, and so must not get a packet under the lock. */
void simib_unlock_and_deliver(void)
	__releases(&simib_lock)
{
	struct sk_buff_head ours;
	struct sk_buff *skb;

	__skb_queue_head_init(&ours);
	skb_queue_splice_init(&simib_deliveries, &ours);
	spin_unlock_bh(&simib_lock);

	while ((skb = __skb_dequeue(&ours))) {
		struct simib_delivery to = *(struct simib_delivery *)skb->cb;

		to.receive(to.ibdev, skb);
		ib_device_put(to.ibdev);
	}
}

static void simib_set_out(struct simib_port *from, struct sk_buff *skb)
{
	u16 lid = simib_packet(skb)->dlid;
	struct sk_buff *echo;

	if (from->node->tables || simib_owns_lid(from, lid)) {
		simib_capture(skb, 0);
		return simib_arrive(from, skb);
	}

	echo = simib_is_multicast(lid) ? skb_clone(skb, GFP_ATOMIC) : NULL;
	if (echo)
		simib_arrive(from, echo);
	simib_transmit(from, 0, skb);
}

/* @from is an adapter's port, or a switch's own. */
void simib_send(struct simib_port *from, struct sk_buff *skb)
{
	spin_lock_bh(&simib_lock);
	simib_set_out(from, skb);
	simib_route();
	simib_unlock_and_deliver();
}
EXPORT_SYMBOL_GPL(simib_send);
