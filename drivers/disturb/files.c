// SPDX-License-Identifier: GPL-2.0
/* The module lab_disturb, and its files. It has no exit, as hooked code may call it at any time. */

#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "trial.h"

static struct debugfs_blob_wrapper lab_trace_blob = { &lab_trace, sizeof(lab_trace) };
static struct debugfs_blob_wrapper lab_survey_blob = { &lab_survey, sizeof(lab_survey) };
static DEFINE_MUTEX(lab_plan_lock);

static int lab_follow(const struct lab_plan *plan)
{
	bool has_packets = plan->mode == LAB_SURVEY;
	const struct lab_step *step;

	for (step = plan->steps; step < plan->steps + LAB_MOST_STEPS; step++) {
		if (step->action == LAB_ALTER &&
		    (step->length > sizeof(step->bytes) || step->offset > INT_MAX))
			return -EINVAL;
		has_packets |= step->action == LAB_SILENCE ||
			       (step->key & ~LAB_KEY_NUMBER) == LAB_KEY_PACKET;
	}

	mutex_lock(&lab_plan_lock);
	lab_watch_packets(has_packets);
	lab_begin(plan);
	lab_end_pause();
	lab_trace_blob.size = plan->mode == LAB_OFF ? lab_pack_trace() : sizeof(lab_trace);
	mutex_unlock(&lab_plan_lock);
	return 0;
}

static ssize_t lab_plan_write(struct file *file, const char __user *from, size_t size,
			      loff_t *position)
{
	struct lab_plan *plan;
	int ret;

	if (size != sizeof(*plan))
		return -EINVAL;
	plan = memdup_user(from, size);
	if (IS_ERR(plan))
		return PTR_ERR(plan);
	ret = lab_follow(plan);
	kfree(plan);
	return ret ?: size;
}

static long lab_plan_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct lab_request __user *request = (void __user *)argument;
	const struct lab_step *step;
	struct lab_sample sample;

	if (command == LAB_END_REQUEST) {
		lab_end_request();
		return 0;
	}
	if (command != LAB_TELL_REQUEST)
		return -ENOTTY;
	if (copy_from_user(&sample, &request->sample, sizeof(sample)))
		return -EFAULT;
	step = lab_event_with(sample.key, sample.bytes, sample.size);
	return step && copy_to_user(&request->step, step, sizeof(*step)) ? -EFAULT : 0;
}

static const struct file_operations lab_plan_fops = {
	.owner = THIS_MODULE,
	.write = lab_plan_write,
	.unlocked_ioctl = lab_plan_ioctl,
};

static int __init lab_disturb_init(void)
{
	struct dentry *folder = debugfs_create_dir(KBUILD_MODNAME, NULL);

	debugfs_create_file("plan", 0200, folder, NULL, &lab_plan_fops);
	debugfs_create_file("pause", 0600, folder, NULL, &lab_pause_fops);
	debugfs_create_blob("trace", 0400, folder, &lab_trace_blob);
	debugfs_create_blob("survey", 0400, folder, &lab_survey_blob);
	lab_probe_calls();
	lab_probe_work();
	return 0;
}

module_init(lab_disturb_init);
MODULE_DESCRIPTION("Disturbs the code of a change for rdmalab");
MODULE_LICENSE("GPL");
