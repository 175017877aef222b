// SPDX-License-Identifier: GPL-2.0
/* Gives every cable two links that take time, and runs their clock. */

#include <linux/hrtimer.h>

#include "compat.h"
#include "fabric.h"

/* These two leave the CPU time for other work, however fast the links are. */
#define SIMIB_MOST_TIMERS	256
#define SIMIB_SHORTEST_SLEEP_NS	50000

#define SIMIB_WORD_PS_AT_1BPS	(32 * 1000000000000ULL)
/* Real links empty their queues long before an ACK is overdue. Ours get the time of so much. */
#define SIMIB_SLACK_WORDS	(SZ_4M / 4)

unsigned long simib_ack_slack;
EXPORT_SYMBOL_GPL(simib_ack_slack);

static struct hrtimer simib_alarm;

static ktime_t simib_real_time(struct simib_clock *clock)
{
	return ktime_get();
}

static void simib_wake_at(struct simib_clock *clock, ktime_t when)
{
	hrtimer_start(&simib_alarm, max(when, ktime_get() + SIMIB_SHORTEST_SLEEP_NS),
		      HRTIMER_MODE_ABS_SOFT);
}

static void simib_link_arrive(struct simib_link *link, unsigned int lane, struct sk_buff *skb)
{
	/* Beyond its own port, an RC QP is held back by credits and by its ACKs. */
	if (simib_is_reliable(simib_packet(skb)))
		skb_orphan(skb);
	simib_cross(link->owner, lane, skb);
	simib_route();
}

static void simib_link_discard(struct simib_link *link, struct sk_buff *skb)
{
	simib_discard(link->owner, SIMIB_XMIT_DISCARDS, skb);
}

static struct simib_network simib_network = {
	.clock = { .real_time = simib_real_time, .wake_at = simib_wake_at },
	.arrive = simib_link_arrive,
	.discard = simib_link_discard,
};

static enum hrtimer_restart simib_tick(struct hrtimer *alarm)
{
	spin_lock_bh(&simib_lock);
	simib_clock_run(&simib_network.clock, SIMIB_MOST_TIMERS);
	simib_unlock_and_deliver();
	return HRTIMER_NORESTART;
}

void simib_rate_init(void)
{
	compat_hrtimer_setup(&simib_alarm, simib_tick, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

static int simib_add_link(struct simib_port *port)
{
	struct simib_link *link = kzalloc(sizeof(*link), GFP_KERNEL);

	if (!link)
		return -ENOMEM;

	simib_link_init(link, &simib_network, port);
	spin_lock_bh(&simib_lock);
	port->link = link;
	spin_unlock_bh(&simib_lock);
	return 0;
}

static void simib_set_word_time(struct simib_port *port, u64 word_ps)
{
	simib_count(port, SIMIB_XMIT_WAIT, simib_link_take_wait(port->link));
	if (!word_ps)
		simib_link_flush(port->link);
	port->link->word_ps = word_ps;
	port->link->waited = 0;
	simib_configure_link(port);
}

/*
 * @rate is that of the fastest cable, in bits a second. With zero, packets take
 * no time, and those on their way are discarded.
 */
int simib_set_rate(struct list_head *nodes, u64 rate)
{
	u64 fastest_ps = rate ? div64_u64(SIMIB_WORD_PS_AT_1BPS, rate) : 0, longest_ps = 0;
	struct simib_node *node;
	struct simib_port *port;
	u32 fastest = 0;

	list_for_each_entry(node, nodes, list) {
		for (port = node->ports; port <= &node->ports[node->port_count]; port++) {
			if (rate && port->peer && !port->link && simib_add_link(port))
				return -ENOMEM;
			fastest = max(fastest, port->peer ? port->mbps : 0);
		}
	}

	spin_lock_bh(&simib_lock);
	list_for_each_entry(node, nodes, list) {
		for (port = node->ports; port <= &node->ports[node->port_count]; port++) {
			if (!port->link)
				continue;
			simib_set_word_time(port, div_u64(fastest_ps * fastest, port->mbps));
			longest_ps = max(longest_ps, port->link->word_ps);
		}
	}
	spin_unlock_bh(&simib_lock);

	WRITE_ONCE(simib_ack_slack,
		   !!rate + nsecs_to_jiffies(div_u64(longest_ps * SIMIB_SLACK_WORDS, 1000)));
	if (!rate)
		hrtimer_cancel(&simib_alarm);
	return 0;
}
