// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a counter for each statement of the files that a user has changed. They are here so
 * that they outlive those modules. The lab reads them from physical memory, which works after
 * a panic too.
 */

#include <linux/mm.h>
#include <linux/module.h>

#include "lab_counts.h"

extern unsigned int lab_counts[];
unsigned int lab_counts[LAB_COUNTS_CHUNKS * LAB_COUNTS_PER_CHUNK] __aligned(LAB_COUNTS_CHUNK_BYTES);
EXPORT_SYMBOL(lab_counts);

static unsigned long chunks[LAB_COUNTS_CHUNKS];
module_param_array(chunks, ulong, NULL, 0400);
MODULE_PARM_DESC(chunks, "The physical address of each chunk, divided by its size");

static int __init lab_counts_init(void)
{
	unsigned int i;

	for (i = 0; i < LAB_COUNTS_CHUNKS; i++) {
		void *chunk = &lab_counts[i * LAB_COUNTS_PER_CHUNK];

		chunks[i] = (PFN_PHYS(vmalloc_to_pfn(chunk)) + offset_in_page(chunk)) /
			    LAB_COUNTS_CHUNK_BYTES;
	}
	return 0;
}

module_init(lab_counts_init);
MODULE_DESCRIPTION("Counts the statements of a change for rdmalab");
MODULE_LICENSE("GPL");
