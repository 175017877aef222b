// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a work item pending, as a busy queue would: one of ours goes ahead of it. That holds an
 * ordered queue, and since it never sleeps, also the workers of one CPU.
 */

#include <linux/workqueue.h>

#include "trial.h"

static unsigned int lab_work_ms;

static void lab_keep_queue_busy(struct work_struct *work)
{
	lab_pause(READ_ONCE(lab_work_ms), true);
}

static DECLARE_WORK(lab_work_ahead, lab_keep_queue_busy);

static bool lab_queue_behind(int cpu, struct workqueue_struct *queue, struct work_struct *work)
{
	bool is_new;

	preempt_disable();
	queue_work_on(cpu, queue, &lab_work_ahead);
	is_new = queue_work_on(cpu, queue, work);
	preempt_enable();
	return is_new;
}

static bool lab_delay_behind(int cpu, struct workqueue_struct *queue, struct delayed_work *work,
			     unsigned long delay)
{
	bool is_new;

	preempt_disable();
	queue_work_on(cpu, queue, &lab_work_ahead);
	is_new = queue_delayed_work_on(cpu, queue, work, delay);
	preempt_enable();
	return is_new;
}

static struct kprobe lab_work_probes[] = {
	{ .symbol_name = "queue_work_on" },
	{ .symbol_name = "queue_delayed_work_on" },
};

static int lab_enter_queue(struct kprobe *probe, struct pt_regs *regs)
{
	const struct lab_step *step = lab_event_here(LAB_KEY_WORK);

	if (!step)
		return 0;
	WRITE_ONCE(lab_work_ms, step->length);
	if (probe == &lab_work_probes[0])
		return lab_divert(regs, lab_queue_behind);
	return lab_divert(regs, lab_delay_behind);
}

void lab_probe_work(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(lab_work_probes); i++) {
		lab_work_probes[i].pre_handler = lab_enter_queue;
		lab_work_probes[i].post_handler = lab_after_probe;
		register_kprobe(&lab_work_probes[i]);
	}
}
