/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _LAB_COUNTS_H
#define _LAB_COUNTS_H

/* No architecture has a smaller page, so a chunk is in one piece of physical memory. */
#define LAB_COUNTS_CHUNK_BYTES	4096
#define LAB_COUNTS_PER_CHUNK	1024
#define LAB_COUNTS_CHUNKS	256

#endif
