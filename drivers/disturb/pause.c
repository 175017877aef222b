// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a task or an interrupt at a place while its rival works. A read of the file "pause"
 * returns a line when that begins, or nothing when the trial ends. A write lets it go on.
 */

#include <linux/kernel_stat.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/tick.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>
#include <linux/wait.h>

#include "trial.h"

/* Both are far below the times after which the kernel reports a stall. */
#define LAB_LONGEST_SLEEP_MS	3000
#define LAB_LONGEST_SPIN_MS	2000
/* Of its length, for a pause during which the others are never idle */
#define LAB_MOST_LENGTHS	6
#define LAB_WATCHED_CPUS	16

static DECLARE_WAIT_QUEUE_HEAD(lab_rivals);
static bool lab_is_paused;

/* Without CONFIG_PREEMPT_COUNT nothing is preemptible(). */
static bool lab_may_sleep(void)
{
	return preemptible() && !rcu_preempt_depth() && !task_state_index(current) &&
	       !is_idle_task(current);
}

/* The microseconds for which the busiest CPU but @own has been idle since @start was filled. */
static u64 lab_quiet_time(u64 start[LAB_WATCHED_CPUS], int own)
{
	u64 least = U64_MAX;
	int cpu;

	for_each_online_cpu(cpu) {
		if (cpu != own && cpu < LAB_WATCHED_CPUS) {
			u64 idle = IS_ENABLED(CONFIG_NO_HZ_COMMON) ? get_cpu_idle_time_us(cpu, NULL) : 0;

			start[cpu] = start[cpu] ?: idle;
			least = min(least, idle - start[cpu]);
		}
	}
	return least == U64_MAX ? 0 : least;
}

/*
 * Only idle time counts towards @milliseconds, so that a rival gets as far on a busy host as on a
 * fast one. With @keeps_running it must be able to sleep, and yet stays runnable.
 */
void lab_pause(unsigned int milliseconds, bool keeps_running)
{
	bool sleeps = keeps_running || lab_may_sleep();
	int own = sleeps && !keeps_running ? -1 : raw_smp_processor_id();
	u64 end = min_t(u64, (u64)milliseconds * LAB_MOST_LENGTHS,
			sleeps ? LAB_LONGEST_SLEEP_MS : LAB_LONGEST_SPIN_MS);
	u64 start[LAB_WATCHED_CPUS] = {};

	end = end * NSEC_PER_MSEC + ktime_get_mono_fast_ns();
	WRITE_ONCE(lab_is_paused, true);
	wake_up(&lab_rivals);
	while (READ_ONCE(lab_is_paused) && ktime_get_mono_fast_ns() < end &&
	       lab_quiet_time(start, own) < (u64)milliseconds * USEC_PER_MSEC) {
		if (keeps_running)
			cond_resched();
		else if (sleeps)
			schedule_timeout_uninterruptible(1);
		/* Where an emulator's CPUs take turns, this ends the turn. */
		cpu_relax();
	}
}

void lab_end_pause(void)
{
	WRITE_ONCE(lab_is_paused, false);
	wake_up(&lab_rivals);
}

static ssize_t lab_pause_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	if (wait_event_interruptible(lab_rivals, READ_ONCE(lab_is_paused) || !lab_is_on()))
		return -ERESTARTSYS;
	return lab_is_on() ? simple_read_from_buffer(to, size, position, "\n", 1) : 0;
}

static ssize_t lab_pause_write(struct file *file, const char __user *from, size_t size,
			       loff_t *position)
{
	lab_end_pause();
	return size;
}

const struct file_operations lab_pause_fops = {
	.owner = THIS_MODULE,
	.read = lab_pause_read,
	.write = lab_pause_write,
};
