// SPDX-License-Identifier: GPL-2.0
/*
 * Fails the kernel's primitives, as failslab does where a kernel has that. All that lies between
 * one of them and a change is real code, and so fails only in its own ways.
 */

#include <linux/gfp.h>
#include <linux/module.h>

#include "trial.h"

#define NO_FLAGS	-1
/* After the size, some have an argument that depends on the configuration. */
#define AFTER_BUCKETS	(1 + IS_ENABLED(CONFIG_SLAB_BUCKETS))

enum lab_manner {
	LAB_RETURNS_ERROR,
	/* These two fail only for modules, as the slab allocator gets its own pages there. */
	LAB_GIVES_PAGES,
	LAB_GIVES_ADDRESS,
	LAB_COPIES_NOTHING,
	LAB_READS_NOTHING,
};

struct lab_primitive {
	const char *name;
	int flags;	/* which argument has them */
	long error;
	enum lab_manner manner;
	struct kprobe probe;
};

/* Each kernel has some of them. */
static struct lab_primitive lab_primitives[] = {
	{ "__kmalloc", 1 },
	{ "__kmalloc_cache_node_noprof", 1 },
	{ "__kmalloc_cache_noprof", 1 },
	{ "__kmalloc_large_noprof", 1 },
	{ "__kmalloc_node", 1 },
	{ "__kmalloc_node_noprof", AFTER_BUCKETS },
	{ "__kmalloc_node_track_caller", 1 },
	{ "__kmalloc_node_track_caller_noprof", AFTER_BUCKETS },
	{ "__kmalloc_noprof", 1 },
	{ "__kmalloc_track_caller", 1 },
	{ "kmalloc_large", 1 },
	{ "kmalloc_node_trace", 1 },
	{ "kmalloc_order_trace", 1 },
	{ "kmalloc_trace", 1 },
	{ "kmem_cache_alloc", 1 },
	{ "kmem_cache_alloc_lru", 2 },
	{ "kmem_cache_alloc_lru_noprof", 2 },
	{ "kmem_cache_alloc_node", 1 },
	{ "kmem_cache_alloc_node_noprof", 1 },
	{ "kmem_cache_alloc_node_trace", 1 },
	{ "kmem_cache_alloc_noprof", 1 },
	{ "kmem_cache_alloc_trace", 1 },
#ifndef CONFIG_NUMA
	/* Every page fault comes here, so these are probed only where alloc_pages() is inline. */
	{ "__alloc_pages", 0, 0, LAB_GIVES_PAGES },
	{ "__alloc_pages_nodemask", 0, 0, LAB_GIVES_PAGES },
	{ "__alloc_pages_noprof", 0, 0, LAB_GIVES_PAGES },
#endif
	{ "__get_free_pages", 0, 0, LAB_GIVES_ADDRESS },
	{ "alloc_pages", 0, 0, LAB_GIVES_PAGES },
	{ "alloc_pages_current", 0, 0, LAB_GIVES_PAGES },
	{ "alloc_pages_noprof", 0, 0, LAB_GIVES_PAGES },
	{ "get_free_pages_noprof", 0, 0, LAB_GIVES_ADDRESS },
	{ "__alloc_percpu", NO_FLAGS },
	{ "__alloc_percpu_gfp", 2 },
	{ "pcpu_alloc_noprof", 3 },
	/* These seldom allocate, and try again if that fails once. */
	{ "__xa_alloc", 4, -ENOMEM },
	{ "__xa_insert", 3, -ENOMEM },
	{ "ida_alloc_range", 3, -ENOMEM },
	{ "idr_alloc_u32", 4, -ENOMEM },
	{ "_copy_from_user", NO_FLAGS, 0, LAB_READS_NOTHING },
	{ "_copy_to_user", NO_FLAGS, 0, LAB_COPIES_NOTHING },
	{ "get_user_pages_fast", NO_FLAGS, -EFAULT },
	{ "pin_user_pages", NO_FLAGS, -EFAULT },
	{ "pin_user_pages_fast", NO_FLAGS, -EFAULT },
	{ "get_unused_fd_flags", NO_FLAGS, -EMFILE },
	{ "kernel_bind", NO_FLAGS, -EADDRINUSE },
	{ "kernel_connect", NO_FLAGS, -ENETUNREACH },
	{ "kernel_sendmsg", NO_FLAGS, -ECONNRESET },
};

static noinline long lab_return(long value)
{
	return value;
}

static noinline unsigned long lab_copy_nothing(void *to, const void *from, unsigned long size)
{
	return size;
}

static noinline unsigned long lab_read_nothing(void *to, const void *from, unsigned long size)
{
	memset(to, 0, size);
	return size;
}

static bool lab_is_called_by_module(struct pt_regs *regs)
{
	return lab_caller(regs) >= MODULES_VADDR && lab_caller(regs) < MODULES_END;
}

/*
 * In the kernel's image, an allocation that does not try hard has another way or belongs to a
 * checker. What does not look like flags at all belongs to a kernel that has moved them.
 */
static bool lab_allows_failure(gfp_t flags, struct pt_regs *regs)
{
	if (flags & (__GFP_NOFAIL | ~__GFP_BITS_MASK))
		return false;
	return ((flags & __GFP_RECLAIM) && !(flags & __GFP_NORETRY)) ||
	       lab_is_called_by_module(regs);
}

static int lab_enter_primitive(struct kprobe *probe, struct pt_regs *regs)
{
	const struct lab_primitive *one = container_of(probe, struct lab_primitive, probe);
	bool is_for_pages = one->manner == LAB_GIVES_PAGES || one->manner == LAB_GIVES_ADDRESS;

	if (!lab_is_on())
		return 0;
	if (one->flags != NO_FLAGS &&
	    !lab_allows_failure((__force gfp_t)*lab_argument(regs, one->flags), regs))
		return 0;
	if (is_for_pages &&
	    (!lab_is_called_by_module(regs) || within_module(lab_caller(regs), THIS_MODULE)))
		return 0;
	if (!lab_call_fails()) {
		if (!is_for_pages || !lab_wants_zones(*lab_argument(regs, 1)))
			return 0;
		return one->manner == LAB_GIVES_PAGES ? lab_divert(regs, lab_pages_in_zones) :
							lab_divert(regs, lab_address_in_zones);
	}

	if (one->manner == LAB_READS_NOTHING)
		return lab_divert(regs, lab_read_nothing);
	if (one->manner == LAB_COPIES_NOTHING)
		return lab_divert(regs, lab_copy_nothing);
	*lab_argument(regs, 0) = one->error;
	return lab_divert(regs, lab_return);
}

void lab_probe_calls(void)
{
	struct lab_primitive *one;

	for (one = lab_primitives; one < lab_primitives + ARRAY_SIZE(lab_primitives); one++) {
		one->probe.symbol_name = one->name;
		one->probe.pre_handler = lab_enter_primitive;
		one->probe.post_handler = lab_after_probe;
		register_kprobe(&one->probe);
	}
}
