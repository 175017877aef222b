// SPDX-License-Identifier: GPL-2.0
/* Commits a fault when it is loaded, to show that the lab notices. */

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/slab.h>

static char *fault = "";
module_param(fault, charp, 0400);
MODULE_PARM_DESC(fault, "warn, oops, int3, panic, hang, use-after-free, leak or lock-inversion");

static DEFINE_MUTEX(first);
static DEFINE_MUTEX(second);

/* Keeps the compiler from seeing through a fault. */
static int *hidden;

static noinline void lock_both(struct mutex *outer, struct mutex *inner)
{
	mutex_lock(outer);
	mutex_lock(inner);
	mutex_unlock(inner);
	mutex_unlock(outer);
}

static noinline void lab_fault_hang(void)
{
	for (;;)
		schedule_timeout_uninterruptible(HZ);
}

static noinline void lab_fault_leak(void)
{
	int i;

	/* A stale register or stack slot may keep one of them alive. */
	for (i = 0; i < 8; i++)
		WRITE_ONCE(hidden, kzalloc(96, GFP_KERNEL));
	WRITE_ONCE(hidden, NULL);
}

static noinline int lab_fault_read(void)
{
	return READ_ONCE(*READ_ONCE(hidden));
}

static int __init lab_fault_init(void)
{
	if (!strcmp(fault, "warn")) {
		WARN(true, "a planted warning\n");
	} else if (!strcmp(fault, "oops")) {
		lab_fault_read();
	} else if (!strcmp(fault, "int3")) {
		asm volatile("int3; nop");
	} else if (!strcmp(fault, "panic")) {
		panic("a planted panic");
	} else if (!strcmp(fault, "hang")) {
		lab_fault_hang();
	} else if (!strcmp(fault, "use-after-free")) {
		WRITE_ONCE(hidden, kzalloc(96, GFP_KERNEL));
		kfree(hidden);
		lab_fault_read();
	} else if (!strcmp(fault, "leak")) {
		lab_fault_leak();
	} else if (!strcmp(fault, "lock-inversion")) {
		lock_both(&first, &second);
		lock_both(&second, &first);
	} else {
		return -EINVAL;
	}
	return 0;
}

static void __exit lab_fault_exit(void)
{
}

module_init(lab_fault_init);
module_exit(lab_fault_exit);
MODULE_DESCRIPTION("Planted kernel faults for rdmalab's tests");
MODULE_LICENSE("GPL");
