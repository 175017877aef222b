// SPDX-License-Identifier: GPL-2.0
/* The order in which the InfiniBand fabric's data VLs send. */

#include <kunit/test.h>

#include "../arbiter.c"

/* @expected has a digit for each packet's VL, or '-' where none may go. */
#define EXPECT_ORDER(test, arbiter, ready, expected) \
	KUNIT_EXPECT_STREQ(test, order_of(test, arbiter, ready, strlen(expected)), expected)

static const char *order_of(struct kunit *test, struct simib_arbiter *arbiter, const u32 *ready,
			    size_t count)
{
	char *order = kunit_kzalloc(test, count + 1, GFP_KERNEL);
	size_t i;

	KUNIT_ASSERT_NOT_NULL(test, order);
	for (i = 0; i < count; i++)
		order[i] = "-01234567"[simib_arbitrate(arbiter, ready) + 1];
	return order;
}

static const u32 small[SIMIB_DATA_VLS] = { 64, 64, 64, 64 };
static const u32 large[SIMIB_DATA_VLS] = { 4120, 4120, 4120, 4120 };

static void weight_counts_64_bytes(struct kunit *test)
{
	struct simib_arbiter arbiter = { .low.entries = { {}, { 1, 3 }, { 2, 1 } } };
	const u32 longer[SIMIB_DATA_VLS] = { [1] = 68, [2] = 64 };

	EXPECT_ORDER(test, &arbiter, small, "11121112");
	EXPECT_ORDER(test, &arbiter, longer, "112112");
}

static void any_weight_sends_a_whole_packet(struct kunit *test)
{
	struct simib_arbiter light = { .low.entries = { {}, { 1, 3 }, { 2, 1 } } };
	struct simib_arbiter heavy = { .low.entries = { {}, { 1, 192 }, { 2, 64 } } };

	EXPECT_ORDER(test, &light, large, "121212");
	EXPECT_ORDER(test, &heavy, large, "11121112");
}

static void lane_that_is_not_ready_loses_its_turn(struct kunit *test)
{
	struct simib_arbiter arbiter = { .low.entries = { {}, { 1, 3 }, { 2, 1 } } };
	const u32 second[SIMIB_DATA_VLS] = { [2] = 64 };

	EXPECT_ORDER(test, &arbiter, small, "1");
	EXPECT_ORDER(test, &arbiter, second, "222");
	EXPECT_ORDER(test, &arbiter, small, "1112");
}

static void lane_needs_an_entry_with_a_weight(struct kunit *test)
{
	struct simib_arbiter arbiter = { .low.entries = { { 0, 0 }, { 9, 9 }, { 15, 9 }, { 5, 9 } } };

	EXPECT_ORDER(test, &arbiter, small, "--");
}

static void lane_can_have_several_entries(struct kunit *test)
{
	struct simib_arbiter arbiter = { .low.entries = { { 3, 1 }, { 1, 1 }, { 2, 1 }, { 1, 2 } } };

	EXPECT_ORDER(test, &arbiter, small, "1211312113");
}

static void high_limit_lets_one_low_packet_through(struct kunit *test)
{
	struct simib_arbiter none = { .high.entries = { { 3, 1 } }, .low.entries = { { 0, 255 } } };
	struct simib_arbiter some = none;

	some.high_limit = 3;

	EXPECT_ORDER(test, &none, small, "303030");
	EXPECT_ORDER(test, &some, large, "33303330");
}

static void without_a_high_limit_the_low_table_starves(struct kunit *test)
{
	struct simib_arbiter arbiter = { .high.entries = { { 3, 1 } }, .low.entries = { { 0, 1 } } };
	const u32 low[SIMIB_DATA_VLS] = { 64 };

	arbiter.high_limit = SIMIB_NO_HIGH_LIMIT;

	KUNIT_EXPECT_EQ(test, strspn(order_of(test, &arbiter, large, 1000), "3"), 1000);
	EXPECT_ORDER(test, &arbiter, low, "00");
}

static void high_limit_never_leaves_the_link_idle(struct kunit *test)
{
	struct simib_arbiter arbiter = { .high.entries = { { 3, 1 } }, .low.entries = { { 5, 1 } } };

	EXPECT_ORDER(test, &arbiter, large, "3333");
}

static struct kunit_case arbiter_cases[] = {
	KUNIT_CASE(weight_counts_64_bytes),
	KUNIT_CASE(any_weight_sends_a_whole_packet),
	KUNIT_CASE(lane_that_is_not_ready_loses_its_turn),
	KUNIT_CASE(lane_needs_an_entry_with_a_weight),
	KUNIT_CASE(lane_can_have_several_entries),
	KUNIT_CASE(high_limit_lets_one_low_packet_through),
	KUNIT_CASE(without_a_high_limit_the_low_table_starves),
	KUNIT_CASE(high_limit_never_leaves_the_link_idle),
	{}
};

static struct kunit_suite arbiter_suite = {
	.name = "arbiter",
	.test_cases = arbiter_cases,
};
kunit_test_suite(arbiter_suite);

MODULE_DESCRIPTION("KUnit tests of the fabric's VL arbiter");
MODULE_LICENSE("GPL");
