// SPDX-License-Identifier: GPL-2.0
/*
 * Teardown loads this before it removes the devices. When it is unloaded, it reports those
 * that were unregistered and never released. It holds no reference itself, which would hide
 * a use after free.
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/slab.h>
#include <linux/wait.h>

#include "compat.h"

#define LONGEST_RELEASE	(5 * HZ)

struct watched {
	struct list_head node;
	struct device *dev;
};

static LIST_HEAD(devices);
static DEFINE_SPINLOCK(devices_lock);
static DECLARE_WAIT_QUEUE_HEAD(released);

/* The core prefers a device's own method to that of its class. */
static void lab_release_device(struct device *dev)
{
	struct watched *one, *next;
	unsigned long flags;

	spin_lock_irqsave(&devices_lock, flags);
	list_for_each_entry_safe(one, next, &devices, node) {
		if (one->dev != dev)
			continue;
		list_del(&one->node);
		kfree(one);
	}
	spin_unlock_irqrestore(&devices_lock, flags);
	dev->class->dev_release(dev);
	wake_up(&released);
}

static compat_add_t lab_release_add(struct ib_device *device)
{
	struct watched *one;

	/* A device is added again when it changes its namespace. */
	if (device->dev.release)
		return compat_add_result(0);
	one = kzalloc(sizeof(*one), GFP_KERNEL);
	if (!one)
		return compat_add_result(-ENOMEM);
	one->dev = &device->dev;
	device->dev.release = lab_release_device;
	spin_lock_irq(&devices_lock);
	list_add(&one->node, &devices);
	spin_unlock_irq(&devices_lock);
	return compat_add_result(0);
}

static struct ib_client watcher = {
	.name = KBUILD_MODNAME,
	.add = lab_release_add,
	.no_kverbs_req = true,
};

static bool lab_release_is_done(void)
{
	struct watched *one;
	bool done = true;

	spin_lock_irq(&devices_lock);
	list_for_each_entry(one, &devices, node)
		done = done && device_is_registered(one->dev);
	spin_unlock_irq(&devices_lock);
	return done;
}

static int __init lab_release_init(void)
{
	return ib_register_client(&watcher);
}

static void __exit lab_release_exit(void)
{
	struct watched *one, *next;

	ib_unregister_client(&watcher);
	wait_event_timeout(released, lab_release_is_done(), LONGEST_RELEASE);
	spin_lock_irq(&devices_lock);
	list_for_each_entry_safe(one, next, &devices, node) {
		if (!device_is_registered(one->dev))
			pr_err("a reference to the device %s has leaked\n", dev_name(one->dev));
		one->dev->release = NULL;
		kfree(one);
	}
	spin_unlock_irq(&devices_lock);
}

module_init(lab_release_init);
module_exit(lab_release_exit);
MODULE_DESCRIPTION("Finds leaked references to RDMA devices for rdmalab");
MODULE_LICENSE("GPL");
