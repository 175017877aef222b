/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One direction of a cable on which packets take time: a queue for each VL,
 * and credits for that VL's buffer at the far end. A packet keeps its room in
 * a buffer until it has left by the next link, which is how a full lane holds
 * up the links before it. Links know nothing of ports, or of what a packet says.
 */
#ifndef _SIMIB_LINK_H
#define _SIMIB_LINK_H

#include <linux/sizes.h>
#include <linux/skbuff.h>

#include "arbiter.h"
#include "clock.h"

#define SIMIB_BUFFER_BYTES	SZ_64K
/* VL15's. It has no credits, so its queue has an end. */
#define SIMIB_MANAGEMENT_LANE	SIMIB_DATA_VLS
#define SIMIB_MANAGEMENT_QUEUE	128

struct simib_link;

/* The buffer of one lane at the far end of a link */
struct simib_room {
	struct simib_link *link;
	unsigned int lane;
};

/* What links share. Both functions take over @skb. */
struct simib_network {
	struct simib_clock clock;
	/* What this sends on stays in the buffer to which @skb has come. */
	void (*arrive)(struct simib_link *link, unsigned int lane, struct sk_buff *skb);
	void (*discard)(struct simib_link *link, struct sk_buff *skb);
	struct simib_room arriving;
};

struct simib_lane {
	struct sk_buff_head queue;	/* with the packet that is on the wire */
	int credits;			/* bytes; copies of a multicast packet overdraw them */
	unsigned int expired;		/* in a row */
	ktime_t head_since;
	ktime_t stalled_until;
};

struct simib_link {
	struct simib_network *network;
	void *owner;

	/* The owner sets these, and calls simib_link_update(). */
	u64 word_ps;		/* the time of four bytes */
	ktime_t life;		/* of a packet at the head of a queue; zero for no limit */
	u8 stall_count;		/* so many expire in a row before a lane is stalled */
	struct simib_arbiter arbiter;

	struct simib_lane lanes[SIMIB_MANAGEMENT_LANE + 1];
	struct simib_timer timer;
	int sending;		/* a lane, or SIMIB_NO_VL */
	ktime_t sent_at;
	ktime_t waiting_since;	/* with packets, none of which may go; or SIMIB_NEVER */
	u64 waited;		/* nanoseconds of that */
};

void simib_link_init(struct simib_link *link, struct simib_network *network, void *owner);
void simib_link_update(struct simib_link *link);
bool simib_link_send(struct simib_link *link, unsigned int lane, struct sk_buff *skb, u32 bytes);
void simib_link_flush(struct simib_link *link);
u64 simib_link_take_wait(struct simib_link *link);

#endif /* _SIMIB_LINK_H */
