// SPDX-License-Identifier: GPL-2.0
/*
 * The thread that is all the adapters' hardware. Nothing tells it of a store to
 * a doorbell, so it looks, and the longer it has found nothing, the less often.
 */

#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/stat.h>

#include "qp.h"

/* A guest's timers may be as coarse as its tick, so for this long it stays awake if it can. */
#define SIM5_VIGIL		(2 * NSEC_PER_MSEC)
#define SIM5_SHORTEST_NAP	(50 * NSEC_PER_USEC)
#define SIM5_LONGEST_NAP	(8 * NSEC_PER_MSEC)
/* A nap is this part of the time since it last had work. */
#define SIM5_NAP_DIVISOR	16

DEFINE_MUTEX(sim5_lock);
struct sim5_hca sim5_hcas[SIM5_ADAPTERS];

static struct task_struct *sim5_thread;
static bool sim5_woken;

/* The adapter's clock counts nanoseconds. */
static void sim5_tick(struct sim5_hca *hca, ktime_t now)
{
	writeq((__force u64)cpu_to_be64(now), &hca->registers->internal_timer_h);
	if (!time_after(jiffies, hca->tick))
		return;

	hca->tick = jiffies;
	iowrite32be(hca->tick, &hca->registers->health_counter);
	sim5_remind(hca);
}

/* What the host posted before a command is started before that command is carried out. */
static bool sim5_turn(struct sim5_hca *hca, ktime_t now)
{
	u32 slots = sim5_rung(hca);
	bool busy = sim5_receive(hca) || slots;
	struct sim5_qp *qp;

	list_for_each_entry(qp, &hca->qps, list) {
		busy |= sim5_request(qp, now);
		busy |= sim5_respond(qp);
	}
	sim5_answer(hca, slots);
	busy |= sim5_notify(hca);
	busy |= sim5_announce_port_events(hca);
	sim5_tick(hca, now);
	sim5_interrupt(hca);
	return busy;
}

static void sim5_nap(ktime_t idle)
{
	ktime_t nap = clamp_t(s64, idle / SIM5_NAP_DIVISOR, SIM5_SHORTEST_NAP, SIM5_LONGEST_NAP);

	set_current_state(TASK_INTERRUPTIBLE);
	if (!READ_ONCE(sim5_woken) && !kthread_should_stop())
		schedule_hrtimeout(&nap, HRTIMER_MODE_REL);
	__set_current_state(TASK_RUNNING);
}

static int sim5_run(void *unused)
{
	/* Writing pages back may need an adapter. */
	unsigned int flags = memalloc_noio_save();
	ktime_t worked = ktime_get();

	set_user_nice(current, MIN_NICE);
	while (!kthread_should_stop()) {
		ktime_t now = ktime_get();
		bool busy = false;
		int i;

		/* Orders it before the looks at the inboxes. */
		smp_store_mb(sim5_woken, false);
		mutex_lock(&sim5_lock);
		for (i = 0; i < SIM5_ADAPTERS; i++)
			busy |= sim5_hcas[i].plugged && sim5_turn(&sim5_hcas[i], now);
		mutex_unlock(&sim5_lock);

		if (busy) {
			worked = now;
			cond_resched();
		} else if (now - worked < SIM5_VIGIL && single_task_running()) {
			cpu_relax();
		} else {
			sim5_nap(now - worked);
		}
	}
	memalloc_noio_restore(flags);
	return 0;
}

void sim5_wake(void)
{
	WRITE_ONCE(sim5_woken, true);
	if (current != sim5_thread)
		wake_up_process(sim5_thread);
}

int sim5_engine_start(void)
{
	sim5_thread = kthread_run(sim5_run, NULL, KBUILD_MODNAME);
	return PTR_ERR_OR_ZERO(sim5_thread);
}

void sim5_engine_stop(void)
{
	kthread_stop(sim5_thread);
}
