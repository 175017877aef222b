// SPDX-License-Identifier: GPL-2.0

#include <linux/kernel.h>
#include <linux/sizes.h>

#include "arbiter.h"

/*
 * An entry sends for as long as it has any weight left, so its last packet may
 * overdraw that. Nothing is carried over to its next turn.
 */
static int simib_take_turn(struct simib_round *round, const u32 *ready)
{
	unsigned int step;

	for (step = 0; step <= SIMIB_ARBITER_ENTRIES; step++) {
		unsigned int at = (round->at + step) % SIMIB_ARBITER_ENTRIES;
		int weight = step ? round->entries[at].weight : round->weight_left;
		u8 vl = round->entries[at].vl & 0xf;

		if (weight <= 0 || vl >= SIMIB_DATA_VLS || !ready[vl])
			continue;

		round->at = at;
		round->weight_left = weight - DIV_ROUND_UP(ready[vl], SZ_64);
		return vl;
	}
	return SIMIB_NO_VL;
}

static int simib_take_high_turn(struct simib_arbiter *arbiter, const u32 *ready)
{
	int vl = simib_take_turn(&arbiter->high, ready);

	if (vl != SIMIB_NO_VL && arbiter->high_limit != SIMIB_NO_HIGH_LIMIT)
		arbiter->high_bytes += ready[vl];
	return vl;
}

/* @ready has the bytes of each VL's first packet, or zero if it has none or lacks the credits. */
int simib_arbitrate(struct simib_arbiter *arbiter, const u32 ready[SIMIB_DATA_VLS])
{
	int vl = SIMIB_NO_VL;

	if (arbiter->high_bytes <= arbiter->high_limit * SZ_4K)
		vl = simib_take_high_turn(arbiter, ready);
	if (vl != SIMIB_NO_VL)
		return vl;

	arbiter->high_bytes = 0;
	vl = simib_take_turn(&arbiter->low, ready);
	return vl != SIMIB_NO_VL ? vl : simib_take_high_turn(arbiter, ready);
}
