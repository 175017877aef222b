// SPDX-License-Identifier: GPL-2.0
/*
 * KASAN has no red zones around pages, so it sees an overrun of those only if their neighbours
 * happen to be free. This leaves a hole between two poisoned blocks for the allocator to fill.
 */

#include <linux/kasan.h>
#include <linux/mm.h>
#include <linux/module.h>

#include "trial.h"

/* The zones take at most so small a part of the memory. */
#define LAB_SHARE_OF_ZONES	16
/* The allocator has blocks of four times that size. */
#define LAB_GREATEST_ORDER	8
/* KASAN's own mark for the rest of a large allocation */
#define LAB_RED_ZONE		0xfe

static DEFINE_RAW_SPINLOCK(lab_zones_lock);
static LIST_HEAD(lab_zones);
static atomic_long_t lab_zone_pages;

static void lab_keep_zone(struct page *first, unsigned int order)
{
	unsigned long flags;

#ifdef CONFIG_KASAN_GENERIC
	__memset(kasan_mem_to_shadow(page_address(first)), LAB_RED_ZONE,
		 (PAGE_SIZE << order) >> KASAN_SHADOW_SCALE_SHIFT);
#endif
	set_page_count(first, 1);
	set_page_private(first, order);
	atomic_long_add(1L << order, &lab_zone_pages);
	raw_spin_lock_irqsave(&lab_zones_lock, flags);
	list_add(&first->lru, &lab_zones);
	raw_spin_unlock_irqrestore(&lab_zones_lock, flags);
}

/* Single pages are too many. */
bool lab_wants_zones(unsigned int order)
{
	return IS_ENABLED(CONFIG_KASAN_GENERIC) && order > 0 && order <= LAB_GREATEST_ORDER &&
	       atomic_long_read(&lab_zone_pages) < totalram_pages() / LAB_SHARE_OF_ZONES;
}

struct page *lab_pages_in_zones(gfp_t flags, unsigned int order)
{
	struct page *block = alloc_pages(GFP_NOWAIT | __GFP_NOWARN, order + 2);

	if (block) {
		struct page *hole = block + (1 << order);

		lab_keep_zone(block, order);
		lab_keep_zone(hole + (1 << order), order + 1);
		set_page_count(hole, 1);
		__free_pages(hole, order);
	}
	block = alloc_pages(flags, order);
	/* After a tail call, the probe would see the first caller again. */
	barrier();
	return block;
}

unsigned long lab_address_in_zones(gfp_t flags, unsigned int order)
{
	struct page *block = lab_pages_in_zones(flags, order);

	return block ? (unsigned long)page_address(block) : 0;
}

void lab_free_zones(void)
{
	struct page *first, *next;
	LIST_HEAD(zones);

	raw_spin_lock_irq(&lab_zones_lock);
	list_splice_init(&lab_zones, &zones);
	raw_spin_unlock_irq(&lab_zones_lock);
	list_for_each_entry_safe(first, next, &zones, lru) {
		unsigned int order = page_private(first);

		set_page_private(first, 0);
		atomic_long_sub(1L << order, &lab_zone_pages);
		__free_pages(first, order);
	}
}
