// SPDX-License-Identifier: GPL-2.0
/* Credits, queues and lifetimes, on two links in a row whose time the test moves. */

#include <kunit/test.h>

#include "../arbiter.c"
#include "../clock.c"
#include "../link.c"

#define PACKET		4000
#define PACKET_NS	1000
#define BUFFERED	(SIMIB_BUFFER_BYTES / PACKET)
/* The second link never sends it, until a test gives it a weight. */
#define BLOCKED		1
#define LIFE_NS		100000

struct rig {
	struct simib_network network;
	struct simib_link first, second;
	ktime_t real;
	unsigned int copies;	/* of each packet, for the second link */
	unsigned int arrived[SIMIB_MANAGEMENT_LANE + 1], discarded;
};

static ktime_t rig_time(struct simib_clock *clock)
{
	return container_of(clock, struct rig, network.clock)->real;
}

static void rig_wake_at(struct simib_clock *clock, ktime_t when)
{
}

static void rig_discard(struct simib_link *link, struct sk_buff *skb)
{
	struct rig *rig = link->owner;

	rig->discarded++;
	kfree_skb(skb);
}

static void offer(struct simib_link *link, unsigned int lane, unsigned int count)
{
	while (count--) {
		struct sk_buff *skb = alloc_skb(0, GFP_KERNEL | __GFP_NOFAIL);

		if (!simib_link_send(link, lane, skb, PACKET))
			rig_discard(link, skb);
	}
}

static void rig_arrive(struct simib_link *link, unsigned int lane, struct sk_buff *skb)
{
	struct rig *rig = link->owner;

	if (link == &rig->first)
		offer(&rig->second, lane, rig->copies);
	else
		rig->arrived[lane]++;
	consume_skb(skb);
}

static void pass(struct rig *rig, ktime_t nanoseconds)
{
	rig->real += nanoseconds;
	simib_clock_run(&rig->network.clock, UINT_MAX);
}

static unsigned int queued(struct simib_link *link, unsigned int lane)
{
	return skb_queue_len(&link->lanes[lane].queue);
}

static void unblock(struct rig *rig)
{
	rig->second.arbiter.low.entries[BLOCKED] = (struct simib_weight){ BLOCKED, 1 };
	simib_link_update(&rig->second);
}

static int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);

	if (!rig)
		return -ENOMEM;

	rig->network = (struct simib_network){ { rig_time, rig_wake_at }, rig_arrive, rig_discard };
	rig->copies = 1;
	simib_link_init(&rig->first, &rig->network, rig);
	simib_link_init(&rig->second, &rig->network, rig);
	rig->first.word_ps = PACKET_NS * 1000 / (PACKET / 4);
	rig->second.word_ps = rig->first.word_ps;
	rig->first.arbiter.low.entries[0] = (struct simib_weight){ 0, 1 };
	rig->first.arbiter.low.entries[BLOCKED] = (struct simib_weight){ BLOCKED, 1 };
	rig->second.arbiter.low.entries[0] = (struct simib_weight){ 0, 1 };
	test->priv = rig;
	return 0;
}

/* Whatever a test has done, no credit may be lost or gained. */
static void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;
	unsigned int lane;

	if (!rig)
		return;

	simib_link_flush(&rig->first);
	simib_link_flush(&rig->second);
	for (lane = 0; lane <= SIMIB_MANAGEMENT_LANE; lane++) {
		KUNIT_EXPECT_EQ(test, rig->first.lanes[lane].credits, SIMIB_BUFFER_BYTES);
		KUNIT_EXPECT_EQ(test, rig->second.lanes[lane].credits, SIMIB_BUFFER_BYTES);
	}
	KUNIT_EXPECT_EQ(test, simib_clock_next(&rig->network.clock), SIMIB_NEVER);
}

static void packet_takes_its_time_on_each_link(struct kunit *test)
{
	struct rig *rig = test->priv;

	offer(&rig->first, 0, 100);

	pass(rig, 2 * PACKET_NS - 1);
	KUNIT_EXPECT_EQ(test, rig->arrived[0], 0);
	pass(rig, 1);
	KUNIT_EXPECT_EQ(test, rig->arrived[0], 1);
	pass(rig, 50 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->arrived[0], 51);
}

static void full_buffer_stops_its_lane_and_loses_nothing(struct kunit *test)
{
	struct rig *rig = test->priv;

	offer(&rig->first, BLOCKED, 40);
	pass(rig, 100 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, queued(&rig->second, BLOCKED), BUFFERED);
	KUNIT_EXPECT_EQ(test, queued(&rig->first, BLOCKED), 40 - BUFFERED);

	unblock(rig);
	pass(rig, 40 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->arrived[BLOCKED], 40);
	KUNIT_EXPECT_EQ(test, rig->discarded, 0);
}

static void full_buffer_leaves_other_lanes_alone(struct kunit *test)
{
	struct rig *rig = test->priv;

	offer(&rig->first, BLOCKED, 40);
	pass(rig, 100 * PACKET_NS);

	offer(&rig->first, 0, 30);
	pass(rig, 31 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->arrived[0], 30);
}

static void every_copy_holds_credits(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->copies = 2;
	offer(&rig->first, BLOCKED, 40);
	pass(rig, 100 * PACKET_NS);

	KUNIT_EXPECT_EQ(test, queued(&rig->second, BLOCKED), BUFFERED);
}

static void management_goes_first_and_has_no_credits(struct kunit *test)
{
	struct rig *rig = test->priv;

	offer(&rig->second, 0, 10);
	offer(&rig->second, SIMIB_MANAGEMENT_LANE, SIMIB_MANAGEMENT_QUEUE + 3);
	pass(rig, (1 + SIMIB_MANAGEMENT_QUEUE) * PACKET_NS);

	KUNIT_EXPECT_EQ(test, rig->arrived[0], 1);
	KUNIT_EXPECT_EQ(test, rig->arrived[SIMIB_MANAGEMENT_LANE], SIMIB_MANAGEMENT_QUEUE);
	KUNIT_EXPECT_EQ(test, rig->discarded, 3);
}

static void wait_is_the_time_without_credits(struct kunit *test)
{
	struct rig *rig = test->priv;

	pass(rig, 7 * PACKET_NS);
	offer(&rig->first, BLOCKED, BUFFERED + 1);
	pass(rig, BUFFERED * PACKET_NS);
	KUNIT_EXPECT_EQ(test, simib_link_take_wait(&rig->first), 0);

	pass(rig, 5 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, simib_link_take_wait(&rig->first), 5 * PACKET / 4);
	KUNIT_EXPECT_EQ(test, simib_link_take_wait(&rig->first), 0);
}

static void head_expires_and_gives_its_credits_back(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->second.life = LIFE_NS;
	offer(&rig->first, BLOCKED, 40);
	pass(rig, PACKET_NS + LIFE_NS - 1);
	KUNIT_EXPECT_EQ(test, rig->discarded, 0);

	pass(rig, 1 + LIFE_NS + PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->discarded, 2);
	KUNIT_EXPECT_EQ(test, queued(&rig->first, BLOCKED), 40 - BUFFERED - 2);
}

static void packet_on_the_wire_does_not_expire(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->second.life = PACKET_NS / 2;
	offer(&rig->second, 0, 5);
	pass(rig, 5 * PACKET_NS);

	KUNIT_EXPECT_EQ(test, rig->arrived[0], 5);
}

static void stalled_lane_discards_all_for_eight_lives(struct kunit *test)
{
	struct rig *rig = test->priv;

	rig->second.life = LIFE_NS;
	rig->second.stall_count = 2;
	offer(&rig->second, BLOCKED, 5);
	pass(rig, 2 * LIFE_NS);
	KUNIT_EXPECT_EQ(test, rig->discarded, 5);

	unblock(rig);
	pass(rig, 8 * LIFE_NS - 1);
	offer(&rig->second, BLOCKED, 1);
	pass(rig, 1);
	offer(&rig->second, BLOCKED, 1);
	pass(rig, PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->discarded, 6);
	KUNIT_EXPECT_EQ(test, rig->arrived[BLOCKED], 1);
}

static void flush_frees_the_link_before(struct kunit *test)
{
	struct rig *rig = test->priv;

	offer(&rig->first, BLOCKED, BUFFERED + 3);
	pass(rig, 100 * PACKET_NS);

	simib_link_flush(&rig->second);
	pass(rig, 3 * PACKET_NS);
	KUNIT_EXPECT_EQ(test, rig->discarded, BUFFERED);
	KUNIT_EXPECT_EQ(test, queued(&rig->second, BLOCKED), 3);
}

static struct kunit_case link_cases[] = {
	KUNIT_CASE(packet_takes_its_time_on_each_link),
	KUNIT_CASE(full_buffer_stops_its_lane_and_loses_nothing),
	KUNIT_CASE(full_buffer_leaves_other_lanes_alone),
	KUNIT_CASE(every_copy_holds_credits),
	KUNIT_CASE(management_goes_first_and_has_no_credits),
	KUNIT_CASE(wait_is_the_time_without_credits),
	KUNIT_CASE(head_expires_and_gives_its_credits_back),
	KUNIT_CASE(packet_on_the_wire_does_not_expire),
	KUNIT_CASE(stalled_lane_discards_all_for_eight_lives),
	KUNIT_CASE(flush_frees_the_link_before),
	{}
};

static struct kunit_suite link_suite = {
	.name = "link",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = link_cases,
};
kunit_test_suite(link_suite);

MODULE_DESCRIPTION("KUnit tests of the fabric's links and their credits");
MODULE_LICENSE("GPL");
