// SPDX-License-Identifier: GPL-2.0
/*
 * Follows what the lab's own builds of modules get from kmalloc(), for a kernel without
 * kmemleak. The file lab_leaks in debugfs lists what is left, by the place that allocated it.
 */

#include <linux/debugfs.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poison.h>
#include <linux/rbtree.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "lab_call.h"

/* What does not fit is not followed. */
#define MOST_MODULES	256
#define MOST_OBJECTS	(1 << 17)
#define MOST_PLACES	512

struct place {
	char name[KSYM_SYMBOL_LEN];
	size_t objects, bytes;
};

struct object {
	struct rb_node node;
	struct object *next_spare;
	const u8 *start;
	/* The allocator must not be asked later, when its free may have gone unseen. */
	size_t size;
	unsigned long caller;
	/* Set just before the caller's code goes, since another module may get its address. */
	struct place *place;
};

static struct module *watched[MOST_MODULES];
static unsigned int watched_end;

/* A probe of the allocator cannot allocate, so both of these are arrays. */
static struct object *objects, *spare;
static struct place *places;
static unsigned int objects_used, places_used;
static struct rb_root live = RB_ROOT;
static DEFINE_RAW_SPINLOCK(live_lock);

#define for_each_object(one) \
	for (one = rb_entry_safe(rb_first(&live), struct object, node); one; \
	     one = rb_entry_safe(rb_next(&one->node), struct object, node))

static bool lab_leaks_is_watched(unsigned long caller)
{
	bool found = false;
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < READ_ONCE(watched_end) && !found; i++) {
		struct module *module = READ_ONCE(watched[i]);

		found = module && within_module(caller, module);
	}
	rcu_read_unlock();
	return found;
}

/* With @inside, @address may be anywhere in the object. */
static void lab_leaks_forget(const u8 *address, bool inside)
{
	struct object *below = NULL;
	struct rb_node *node;
	unsigned long flags;

	raw_spin_lock_irqsave(&live_lock, flags);
	for (node = live.rb_node; node;) {
		struct object *one = rb_entry(node, struct object, node);

		if (one->start <= address)
			below = one;
		node = one->start <= address ? node->rb_right : node->rb_left;
	}
	if (below && address < below->start + (inside ? below->size : 1)) {
		rb_erase(&below->node, &live);
		below->next_spare = spare;
		spare = below;
	}
	raw_spin_unlock_irqrestore(&live_lock, flags);
}

static void lab_leaks_allocated(void *data, unsigned long caller, const void *start)
{
	struct rb_node **link = &live.rb_node, *parent = NULL;
	struct object *new;
	unsigned long flags;

	if (ZERO_OR_NULL_PTR(start) || !lab_leaks_is_watched(caller))
		return;
	/* krealloc() may return what it was given. */
	lab_leaks_forget(start, false);

	raw_spin_lock_irqsave(&live_lock, flags);
	new = spare;
	if (new)
		spare = new->next_spare;
	else if (objects_used < MOST_OBJECTS)
		new = &objects[objects_used++];
	if (new) {
		*new = (struct object){ .start = start, .size = ksize(start), .caller = caller };
		while (*link) {
			parent = *link;
			link = rb_entry(parent, struct object, node)->start < new->start ?
			       &parent->rb_right : &parent->rb_left;
		}
		rb_link_node(&new->node, parent, link);
		rb_insert_color(&new->node, &live);
	}
	raw_spin_unlock_irqrestore(&live_lock, flags);
}

static int lab_leaks_enter_wrapper(struct kretprobe_instance *call, struct pt_regs *regs)
{
	*(unsigned long *)call->data = lab_caller(regs);
	/* So much comes from vmalloc(), which would take the probe for its caller. */
	return *lab_argument(regs, 0) > KMALLOC_MAX_SIZE || !lab_leaks_is_watched(lab_caller(regs));
}

/* What comes from vmalloc() has its caller in /proc/vmallocinfo. */
static int lab_leaks_leave_wrapper(struct kretprobe_instance *call, struct pt_regs *regs)
{
	const void *start = (void *)regs_return_value(regs);

	if (!is_vmalloc_addr(start))
		lab_leaks_allocated(NULL, *(unsigned long *)call->data, start);
	return 0;
}

static void lab_leaks_freed(void *data, unsigned long caller, const void *start)
{
	if (start)
		lab_leaks_forget(start, false);
}

/* kfree_rcu() may free long after the teardown. An object need not have a head. */
static int lab_leaks_freed_later(struct kprobe *probe, struct pt_regs *regs)
{
	lab_leaks_forget((void *)(*lab_argument(regs, 0) ?: *lab_argument(regs, 1)), true);
	return 0;
}

static int lab_leaks_freed_in_bulk(struct kprobe *probe, struct pt_regs *regs)
{
	void **all = (void **)*lab_argument(regs, 2);
	size_t i;

	for (i = 0; i < *lab_argument(regs, 1); i++)
		lab_leaks_freed(NULL, 0, all[i]);
	return 0;
}

static struct place *lab_leaks_place_of(unsigned long caller)
{
	struct place *new = &places[places_used], *same = places;

	lockdep_assert_held(&live_lock);
	if (places_used == MOST_PLACES)
		return NULL;
	sprint_symbol(new->name, caller);
	while (strcmp(same->name, new->name))
		same++;
	places_used += same == new;
	return same;
}

static void lab_leaks_name_places(struct module *module, bool only_of_init)
{
	struct object *one;

	raw_spin_lock_irq(&live_lock);
	for_each_object(one) {
		if (!one->place && (only_of_init ? within_module_init(one->caller, module) :
						   within_module(one->caller, module)))
			one->place = lab_leaks_place_of(one->caller);
	}
	raw_spin_unlock_irq(&live_lock);
}

static void lab_leaks_replace(struct module *old, struct module *new)
{
	unsigned int i = 0;

	raw_spin_lock_irq(&live_lock);
	while (i < MOST_MODULES && watched[i] != old)
		i++;
	if (i < MOST_MODULES) {
		WRITE_ONCE(watched[i], new);
		WRITE_ONCE(watched_end, max(watched_end, i + 1));
	}
	raw_spin_unlock_irq(&live_lock);
}

static int lab_leaks_notify(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = data;

	if (!test_bit(TAINT_OOT_MODULE, &module->taints) || module == THIS_MODULE)
		return NOTIFY_DONE;
	if (state == MODULE_STATE_COMING)
		lab_leaks_replace(NULL, module);
	else
		lab_leaks_name_places(module, state == MODULE_STATE_LIVE);
	if (state == MODULE_STATE_GOING)
		lab_leaks_replace(module, NULL);
	return NOTIFY_OK;
}

static int lab_leaks_show(struct seq_file *file, void *unused)
{
	struct object *one;
	struct place *place;

	raw_spin_lock_irq(&live_lock);
	for_each_object(one) {
		/* A kprobe misses an interrupt that comes during another one. */
		if (!one->place || !memchr_inv(one->start, POISON_FREE, 4))
			continue;
		one->place->objects++;
		one->place->bytes += one->size;
	}
	for (place = places; place < places + places_used; place++) {
		if (place->objects)
			seq_printf(file, "%zu %zu %s\n", place->objects, place->bytes, place->name);
		place->objects = 0;
		place->bytes = 0;
	}
	raw_spin_unlock_irq(&live_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(lab_leaks);

static void lab_leaks_attach(struct tracepoint *point, void *data)
{
	int *ret = data;

	if (!strcmp(point->name, "kmalloc") || !strcmp(point->name, "kmalloc_node"))
		*ret = *ret ?: tracepoint_probe_register(point, lab_leaks_allocated, NULL);
	if (!strcmp(point->name, "kfree"))
		*ret = *ret ?: tracepoint_probe_register(point, lab_leaks_freed, NULL);
}

static struct notifier_block lab_leaks_notifier = {
	.notifier_call = lab_leaks_notify,
};

static struct kprobe lab_leaks_probes[] = {
	{ .symbol_name = "kvfree_call_rcu", .pre_handler = lab_leaks_freed_later },
	{ .symbol_name = "kfree_call_rcu", .pre_handler = lab_leaks_freed_later },
	{ .symbol_name = "kmem_cache_free_bulk", .pre_handler = lab_leaks_freed_in_bulk },
};

/* The tracepoint names these as the caller. Each kernel has some of them. */
static struct kretprobe lab_leaks_wrappers[] = {
	{ .kp.symbol_name = "__kvmalloc_node_noprof" },
	{ .kp.symbol_name = "bitmap_alloc" },
	{ .kp.symbol_name = "bitmap_zalloc" },
	{ .kp.symbol_name = "kasprintf" },
	{ .kp.symbol_name = "kvmalloc_node" },
	{ .kp.symbol_name = "kvmalloc_node_noprof" },
};

static void lab_leaks_probe_wrappers(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(lab_leaks_wrappers); i++) {
		lab_leaks_wrappers[i].entry_handler = lab_leaks_enter_wrapper;
		lab_leaks_wrappers[i].handler = lab_leaks_leave_wrapper;
		lab_leaks_wrappers[i].data_size = sizeof(unsigned long);
		register_kretprobe(&lab_leaks_wrappers[i]);
	}
}

/*
 * Not __init: the next module may get the addresses of that code, and /proc/vmallocinfo would then
 * name it as the owner of these.
 */
static noinline bool lab_leaks_make_room(void)
{
	objects = vzalloc(array_size(MOST_OBJECTS, sizeof(*objects)));
	places = vzalloc(array_size(MOST_PLACES, sizeof(*places)));
	return objects && places;
}

/* It never fails once a probe is in place. Without its file, the lab knows that it is blind. */
static int __init lab_leaks_init(void)
{
	int ret;

	if (!lab_leaks_make_room()) {
		vfree(objects);
		vfree(places);
		return -ENOMEM;
	}
	ret = register_kprobe(&lab_leaks_probes[0]) && register_kprobe(&lab_leaks_probes[1]);
	register_kprobe(&lab_leaks_probes[2]);
	lab_leaks_probe_wrappers();
	for_each_kernel_tracepoint(lab_leaks_attach, &ret);
	if (!ret && !register_module_notifier(&lab_leaks_notifier))
		debugfs_create_file(KBUILD_MODNAME, 0400, NULL, NULL, &lab_leaks_fops);
	return 0;
}

module_init(lab_leaks_init);
MODULE_DESCRIPTION("Finds allocations that outlive their modules for rdmalab");
MODULE_LICENSE("GPL");
