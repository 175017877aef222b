/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses the data VL that sends next, as in section 7.6.9 of the specification. */
#ifndef _SIMIB_ARBITER_H
#define _SIMIB_ARBITER_H

#include <linux/types.h>

#include "limits.h"

#define SIMIB_DATA_VLS		8
#define SIMIB_NO_VL		(-1)
#define SIMIB_NO_HIGH_LIMIT	255

/* As in a VLArbitrationTable */
struct simib_weight {
	u8 vl;
	u8 weight;	/* in 64 bytes */
};

struct simib_round {
	struct simib_weight entries[SIMIB_ARBITER_ENTRIES];
	unsigned int at;
	int weight_left;
};

struct simib_arbiter {
	struct simib_round high, low;
	u8 high_limit;	/* in 4096 bytes */
	u32 high_bytes;	/* since the low table had its chance */
};

int simib_arbitrate(struct simib_arbiter *arbiter, const u32 ready[SIMIB_DATA_VLS]);

#endif /* _SIMIB_ARBITER_H */
