// SPDX-License-Identifier: GPL-2.0
/* Commits a fault when it is loaded, to show that the lab notices. */

#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>
#include <linux/reboot.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "compat.h"

static char *fault = "";
module_param(fault, charp, 0400);
MODULE_PARM_DESC(fault, "What to do, such as warn, oops, hang, leak or held-device");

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

static void lab_fault_late(struct work_struct *work)
{
	WARN(true, "a planted late warning\n");
}
static DECLARE_DELAYED_WORK(late_warning, lab_fault_late);

static int lab_fault_block(void *unused)
{
	static DECLARE_COMPLETION(never);

	wait_for_completion(&never);
	return 0;
}

static compat_add_t lab_fault_hold(struct ib_device *device)
{
	return compat_add_result(ib_device_try_get(device) ? 0 : -ENODEV);
}

static struct ib_client holder = {
	.name = KBUILD_MODNAME,
	.add = lab_fault_hold,
};

static compat_add_t lab_fault_keep(struct ib_device *device)
{
	get_device(&device->dev);
	return compat_add_result(0);
}

static struct ib_client keeper = {
	.name = KBUILD_MODNAME,
	.add = lab_fault_keep,
};

/* With interrupts off, no reader of the log is woken. */
static void lab_fault_unseen(bool reboot)
{
	int i;

	local_irq_disable();
	WARN(true, "a planted warning\n");
	if (reboot)
		emergency_restart();
	for (i = 0; i < 100000; i++)
		pr_info("one of many lines\n");
	local_irq_enable();
}

static void lab_fault_spin(void *unused)
{
	for (;;)
		cpu_relax();
}

static void lab_fault_freeze(void)
{
	preempt_disable();
	smp_call_function(lab_fault_spin, NULL, false);
	local_irq_disable();
	WARN(true, "a planted warning\n");
	lab_fault_spin(NULL);
}

static int __init lab_fault_init(void)
{
	if (!strcmp(fault, "warn")) {
		WARN(true, "a planted warning\n");
	} else if (!strcmp(fault, "oops")) {
		lab_fault_read();
	} else if (IS_ENABLED(CONFIG_X86) && !strcmp(fault, "int3")) {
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
	} else if (!strcmp(fault, "late-warn")) {
		schedule_delayed_work(&late_warning, msecs_to_jiffies(100));
	} else if (!strcmp(fault, "warn-reboot") || !strcmp(fault, "warn-flood")) {
		lab_fault_unseen(!strcmp(fault, "warn-reboot"));
	} else if (!strcmp(fault, "warn-freeze")) {
		lab_fault_freeze();
	} else if (!strcmp(fault, "hung-task")) {
		return PTR_ERR_OR_ZERO(kthread_run(lab_fault_block, NULL, KBUILD_MODNAME));
	} else if (!strcmp(fault, "held-device")) {
		return ib_register_client(&holder);
	} else if (!strcmp(fault, "leaked-device")) {
		if (!ib_register_client(&keeper))
			ib_unregister_client(&keeper);
	} else if (!strcmp(fault, "leaked-interface")) {
		return dev_get_by_name(current->nsproxy->net_ns, "lab0") ? 0 : -ENODEV;
	} else if (!strcmp(fault, "leaked-namespace")) {
		get_net(current->nsproxy->net_ns);
	} else if (!strcmp(fault, "write-after-free")) {
		WRITE_ONCE(hidden, kzalloc(3000, GFP_KERNEL));
		kfree(hidden);
		WRITE_ONCE(READ_ONCE(hidden)[100], 1);
	} else if (!strcmp(fault, "held-module")) {
		__module_get(THIS_MODULE);
	} else if (!strcmp(fault, "only-words")) {
		pr_warn("WARNING: nothing is wrong\n");
		pr_err("BUG: nor is anything here\n");
	} else if (strcmp(fault, "exit-warn")) {
		return -EINVAL;
	}
	return 0;
}

static void __exit lab_fault_exit(void)
{
	cancel_delayed_work_sync(&late_warning);
	WARN(!strcmp(fault, "exit-warn"), "a planted warning at exit\n");
}

module_init(lab_fault_init);
module_exit(lab_fault_exit);
MODULE_DESCRIPTION("Planted kernel faults for rdmalab's tests");
MODULE_LICENSE("GPL");
