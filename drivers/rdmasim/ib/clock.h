/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The time of the links. It follows real time, but never passes a timer that
 * has yet to fire. So a guest that is held up catches up in the right order,
 * and no link loses its share by that.
 */
#ifndef _SIMIB_CLOCK_H
#define _SIMIB_CLOCK_H

#include <linux/ktime.h>
#include <linux/timerqueue.h>

#define SIMIB_NEVER	KTIME_MAX

struct simib_timer {
	struct timerqueue_node node;
	void (*fire)(struct simib_timer *timer);
};

struct simib_clock {
	ktime_t (*real_time)(struct simib_clock *clock);
	/* Asks for simib_clock_run() at that real time, in place of an earlier request. */
	void (*wake_at)(struct simib_clock *clock, ktime_t when);
	struct timerqueue_head timers;
	ktime_t now;
	bool running;
};

ktime_t simib_clock_now(struct simib_clock *clock);
void simib_clock_set(struct simib_clock *clock, struct simib_timer *timer, ktime_t when);
void simib_clock_run(struct simib_clock *clock, unsigned int most_timers);

#endif /* _SIMIB_CLOCK_H */
