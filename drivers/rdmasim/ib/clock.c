// SPDX-License-Identifier: GPL-2.0

#include <linux/kernel.h>

#include "clock.h"

static ktime_t simib_clock_next(struct simib_clock *clock)
{
	const struct timerqueue_node *first = timerqueue_getnext(&clock->timers);

	return first ? first->expires : SIMIB_NEVER;
}

ktime_t simib_clock_now(struct simib_clock *clock)
{
	ktime_t reached;

	if (clock->running)
		return clock->now;

	reached = min(clock->real_time(clock), simib_clock_next(clock));
	clock->now = max(clock->now, reached);
	return clock->now;
}

/* SIMIB_NEVER stops @timer. */
void simib_clock_set(struct simib_clock *clock, struct simib_timer *timer, ktime_t when)
{
	if (!RB_EMPTY_NODE(&timer->node.node)) {
		if (timer->node.expires == when)
			return;
		timerqueue_del(&clock->timers, &timer->node);
	}
	if (when == SIMIB_NEVER)
		return;

	timer->node.expires = when;
	if (timerqueue_add(&clock->timers, &timer->node) && !clock->running)
		clock->wake_at(clock, when);
}

/* Fires the timers that are due, each at its own time. */
void simib_clock_run(struct simib_clock *clock, unsigned int most_timers)
{
	ktime_t real = clock->real_time(clock);
	struct simib_timer *timer;

	clock->running = true;
	while (most_timers-- && simib_clock_next(clock) <= real) {
		timer = container_of(timerqueue_getnext(&clock->timers), struct simib_timer, node);
		timerqueue_del(&clock->timers, &timer->node);
		clock->now = max(clock->now, timer->node.expires);
		timer->fire(timer);
	}
	clock->running = false;

	if (simib_clock_next(clock) != SIMIB_NEVER)
		clock->wake_at(clock, simib_clock_next(clock));
}
