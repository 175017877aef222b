// SPDX-License-Identifier: GPL-2.0

#include <linux/math64.h>

#include "link.h"

/* A stalled lane discards all for so many lifetimes. */
#define SIMIB_STALL_LIVES	8

/* In the control block of a queued skb */
struct simib_parcel {
	struct simib_room room;		/* without a link where the packet began */
	u32 bytes;
};

static struct simib_parcel *simib_parcel(struct sk_buff *skb)
{
	return (struct simib_parcel *)skb->cb;
}

static void simib_occupy(const struct simib_parcel *parcel)
{
	if (parcel->room.link)
		parcel->room.link->lanes[parcel->room.lane].credits -= parcel->bytes;
}

static void simib_vacate(const struct simib_parcel *parcel)
{
	if (!parcel->room.link)
		return;

	parcel->room.link->lanes[parcel->room.lane].credits += parcel->bytes;
	simib_link_update(parcel->room.link);
}

/* Zero if the lane is empty. */
static u32 simib_head_bytes(struct simib_link *link, unsigned int lane)
{
	struct sk_buff *skb = skb_peek(&link->lanes[lane].queue);

	return skb ? simib_parcel(skb)->bytes : 0;
}

/* The room that the packet on the wire has at the far end. */
static struct simib_parcel simib_far_parcel(struct simib_link *link)
{
	return (struct simib_parcel) {
		.room = { link->sending == SIMIB_MANAGEMENT_LANE ? NULL : link, link->sending },
		.bytes = simib_head_bytes(link, link->sending),
	};
}

/* Puts a packet on the idle wire if any may go. Returns whether the link has any at all. */
static bool simib_start(struct simib_link *link, ktime_t now)
{
	u32 ready[SIMIB_DATA_VLS], any = 0;
	struct simib_parcel far;
	unsigned int vl;

	for (vl = 0; vl < SIMIB_DATA_VLS; vl++) {
		u32 bytes = simib_head_bytes(link, vl);

		any |= bytes;
		ready[vl] = (int)bytes <= link->lanes[vl].credits ? bytes : 0;
	}
	if (simib_head_bytes(link, SIMIB_MANAGEMENT_LANE))
		link->sending = SIMIB_MANAGEMENT_LANE;
	else
		link->sending = simib_arbitrate(&link->arbiter, ready);
	if (link->sending == SIMIB_NO_VL)
		return any;

	far = simib_far_parcel(link);
	simib_occupy(&far);
	link->sent_at = now + div_u64(far.bytes / 4 * link->word_ps, 1000);
	return true;
}

static ktime_t simib_expiry(const struct simib_link *link, int vl)
{
	if (!link->life || vl == link->sending || skb_queue_empty(&link->lanes[vl].queue))
		return SIMIB_NEVER;
	return link->lanes[vl].head_since + link->life;
}

/* After any change that may let a packet go, or move a deadline. */
void simib_link_update(struct simib_link *link)
{
	ktime_t now = simib_clock_now(&link->network->clock), next;
	int vl;

	if (link->waiting_since != SIMIB_NEVER)
		link->waited += now - link->waiting_since;
	link->waiting_since = SIMIB_NEVER;
	if (link->sending == SIMIB_NO_VL && simib_start(link, now) && link->sending == SIMIB_NO_VL)
		link->waiting_since = now;

	next = link->sending == SIMIB_NO_VL ? SIMIB_NEVER : link->sent_at;
	for (vl = 0; vl < SIMIB_DATA_VLS; vl++)
		next = min(next, simib_expiry(link, vl));
	simib_clock_set(&link->network->clock, &link->timer, next);
}

static void simib_finish(struct simib_link *link, ktime_t now)
{
	struct simib_parcel far = simib_far_parcel(link);
	struct simib_lane *lane = &link->lanes[link->sending];
	struct sk_buff *skb = __skb_dequeue(&lane->queue);

	link->sending = SIMIB_NO_VL;
	lane->head_since = now;
	lane->expired = 0;
	simib_vacate(simib_parcel(skb));

	link->network->arriving = far.room;
	link->network->arrive(link, far.room.lane, skb);
	link->network->arriving.link = NULL;
	simib_vacate(&far);
}

static void simib_discard_all(struct simib_link *link, struct sk_buff_head *lost)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(lost))) {
		simib_vacate(simib_parcel(skb));
		link->network->discard(link, skb);
	}
}

static void simib_expire(struct simib_link *link, struct simib_lane *lane, ktime_t now,
			 struct sk_buff_head *lost)
{
	__skb_queue_tail(lost, __skb_dequeue(&lane->queue));
	lane->head_since = now;
	if (!link->stall_count || ++lane->expired < link->stall_count)
		return;

	lane->expired = 0;
	lane->stalled_until = now + SIMIB_STALL_LIVES * link->life;
	skb_queue_splice_tail_init(&lane->queue, lost);
}

static void simib_link_fire(struct simib_timer *timer)
{
	struct simib_link *link = container_of(timer, struct simib_link, timer);
	ktime_t now = simib_clock_now(&link->network->clock);
	struct sk_buff_head lost;
	int vl;

	if (link->sending != SIMIB_NO_VL && link->sent_at <= now)
		simib_finish(link, now);

	__skb_queue_head_init(&lost);
	for (vl = 0; vl < SIMIB_DATA_VLS; vl++) {
		if (simib_expiry(link, vl) <= now)
			simib_expire(link, &link->lanes[vl], now, &lost);
	}
	simib_discard_all(link, &lost);
	simib_link_update(link);
}

/* @link must be zeroed. */
void simib_link_init(struct simib_link *link, struct simib_network *network, void *owner)
{
	unsigned int i;

	link->network = network;
	link->owner = owner;
	link->sending = SIMIB_NO_VL;
	link->waiting_since = SIMIB_NEVER;
	link->timer.fire = simib_link_fire;
	timerqueue_init(&link->timer.node);
	for (i = 0; i < ARRAY_SIZE(link->lanes); i++) {
		__skb_queue_head_init(&link->lanes[i].queue);
		link->lanes[i].credits = SIMIB_BUFFER_BYTES;
	}
}

/* Returns whether it has taken @skb. A stalled lane does not, and nor does a full one of VL15. */
bool simib_link_send(struct simib_link *link, unsigned int lane, struct sk_buff *skb, u32 bytes)
{
	ktime_t now = simib_clock_now(&link->network->clock);
	struct sk_buff_head *queue = &link->lanes[lane].queue;

	if (now < link->lanes[lane].stalled_until ||
	    (lane == SIMIB_MANAGEMENT_LANE && skb_queue_len(queue) == SIMIB_MANAGEMENT_QUEUE))
		return false;

	*simib_parcel(skb) = (struct simib_parcel){ link->network->arriving, bytes };
	simib_occupy(simib_parcel(skb));
	if (skb_queue_empty(queue))
		link->lanes[lane].head_since = now;
	__skb_queue_tail(queue, skb);
	simib_link_update(link);
	return true;
}

/* What has crossed already keeps its room at the far end, and gives the credits back later. */
void simib_link_flush(struct simib_link *link)
{
	struct simib_parcel far = {};
	struct sk_buff_head lost;
	unsigned int i;

	if (link->sending != SIMIB_NO_VL)
		far = simib_far_parcel(link);
	link->sending = SIMIB_NO_VL;

	__skb_queue_head_init(&lost);
	for (i = 0; i < ARRAY_SIZE(link->lanes); i++) {
		skb_queue_splice_tail_init(&link->lanes[i].queue, &lost);
		link->lanes[i].expired = 0;
		link->lanes[i].stalled_until = 0;
	}
	simib_vacate(&far);
	simib_discard_all(link, &lost);
	simib_link_update(link);
}

/* How long the link has waited since the last call, in the times of a word. */
u64 simib_link_take_wait(struct simib_link *link)
{
	u64 words;

	simib_link_update(link);
	words = link->word_ps ? div64_u64(link->waited * 1000, link->word_ps) : 0;
	link->waited -= div_u64(words * link->word_ps, 1000);
	return words;
}
