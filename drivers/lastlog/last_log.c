// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves the end of the kernel's log in memory when the kernel panics or
 * reboots, and the lab reads it from the stopped machine. No program can read
 * /dev/kmsg that late, and the console shows only what its level lets through.
 */

#include <linux/io.h>
#include <linux/kmsg_dump.h>
#include <linux/module.h>

#include "compat.h"
#include "last_log.h"

static char *text;

static unsigned long address;
module_param(address, ulong, 0400);
MODULE_PARM_DESC(address, "The physical address of the text, which ends with a zero");

static void last_log_dump(struct kmsg_dumper *dumper, compat_dump_detail_t detail)
{
	size_t length = 0;

	/* A kernel that goes on after an oops would leave a stale text. */
	if (compat_dump_reason(detail) == KMSG_DUMP_OOPS)
		return;
	compat_dump_log(dumper, text, LAST_LOG_SIZE - 1, &length);
	text[length] = '\0';
}

static struct kmsg_dumper dumper = {
	.dump = last_log_dump,
	.max_reason = KMSG_DUMP_MAX,
};

static int __init last_log_init(void)
{
	text = alloc_pages_exact(LAST_LOG_SIZE, GFP_KERNEL | __GFP_ZERO);
	if (!text)
		return -ENOMEM;
	address = virt_to_phys(text);
	return kmsg_dump_register(&dumper);
}

module_init(last_log_init);
MODULE_DESCRIPTION("Keeps the log of a dying guest for rdmalab");
MODULE_LICENSE("GPL");
