// SPDX-License-Identifier: GPL-2.0
/* How the core pairs clients with devices. */

#include "sim_device.h"

#define SPEC	"switchdev,name=registry"

static struct ib_client client;
static struct {
	bool answer;
	int add_result;
	int asked, added, removed;
	void *removed_data;
} seen;

static bool is_ours(struct ib_device *device)
{
	return !strcmp(device->name, "registry");
}

static bool counting_filter(struct ib_device *device)
{
	seen.asked += is_ours(device);
	return seen.answer;
}

static int counting_add(struct ib_device *device)
{
	if (!is_ours(device))
		return -EOPNOTSUPP;

	seen.added++;
	ib_set_client_data(device, &client, &seen);
	return seen.add_result;
}

static void counting_remove(struct ib_device *device, void *data)
{
	seen.removed++;
	seen.removed_data = data;
}

static void release_client(void *unused)
{
	ib_unregister_client(&client);
}

static void register_client(struct kunit *test, bool (*filter)(struct ib_device *), bool answer)
{
	seen.answer = answer;
	client.name = "registry_test";
	client.add = counting_add;
	client.remove = counting_remove;
	compat_set_filter(&client, filter);
	KUNIT_ASSERT_EQ(test, ib_register_client(&client), 0);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_client, NULL), 0);
}

static void declined_device_comes_later(struct kunit *test)
{
	struct rdmasim_dev *sim;

	register_client(test, counting_filter, false);
	sim = sim_device(test, SPEC);
	KUNIT_EXPECT_NULL(test, ib_get_client_data(&sim->ibdev, &client));
	sim_device_remove(test, sim);

	KUNIT_EXPECT_EQ(test, seen.asked, 1);
	KUNIT_EXPECT_EQ(test, seen.added, 0);
	KUNIT_EXPECT_EQ(test, seen.removed, 0);
}

static void declined_device_came_first(struct kunit *test)
{
	sim_device(test, SPEC);
	register_client(test, counting_filter, false);
	kunit_release_action(test, release_client, NULL);

	KUNIT_EXPECT_EQ(test, seen.asked, 1);
	KUNIT_EXPECT_EQ(test, seen.added, 0);
	KUNIT_EXPECT_EQ(test, seen.removed, 0);
}

static void no_filter_takes_every_device(struct kunit *test)
{
	struct rdmasim_dev *sim = sim_device(test, SPEC);

	register_client(test, NULL, false);

	KUNIT_EXPECT_EQ(test, seen.added, 1);
	KUNIT_EXPECT_PTR_EQ(test, ib_get_client_data(&sim->ibdev, &client), (void *)&seen);
}

static void remove_pairs_with_add(struct kunit *test)
{
	struct rdmasim_dev *sim = sim_device(test, SPEC);

	register_client(test, counting_filter, true);
	seen.answer = false;
	sim_device_remove(test, sim);

	KUNIT_EXPECT_EQ(test, seen.asked, 1);
	KUNIT_EXPECT_EQ(test, seen.added, 1);
	KUNIT_EXPECT_EQ(test, seen.removed, 1);
	KUNIT_EXPECT_PTR_EQ(test, seen.removed_data, (void *)&seen);
}

static void failed_add_gets_no_remove(struct kunit *test)
{
	struct rdmasim_dev *sim = sim_device(test, SPEC);

	seen.add_result = -EIO;
	register_client(test, counting_filter, true);
	KUNIT_EXPECT_NULL(test, ib_get_client_data(&sim->ibdev, &client));
	sim_device_remove(test, sim);

	KUNIT_EXPECT_EQ(test, seen.added, 1);
	KUNIT_EXPECT_EQ(test, seen.removed, 0);
}

static void not_asked_without_kverbs(struct kunit *test)
{
	sim_device(test, SPEC ",no-kverbs");
	register_client(test, counting_filter, true);

	KUNIT_EXPECT_EQ(test, seen.asked, 0);
	KUNIT_EXPECT_EQ(test, seen.added, 0);
}

static void asked_if_it_needs_no_kverbs(struct kunit *test)
{
	sim_device(test, SPEC ",no-kverbs");
	client.no_kverbs_req = 1;
	register_client(test, counting_filter, false);

	KUNIT_EXPECT_EQ(test, seen.asked, 1);
	KUNIT_EXPECT_EQ(test, seen.added, 0);
}

static int registry_init(struct kunit *test)
{
	memset(&seen, 0, sizeof(seen));
	memset(&client, 0, sizeof(client));
	return 0;
}

static struct kunit_case registry_cases[] = {
	KUNIT_CASE(declined_device_comes_later),
	KUNIT_CASE(declined_device_came_first),
	KUNIT_CASE(no_filter_takes_every_device),
	KUNIT_CASE(remove_pairs_with_add),
	KUNIT_CASE(failed_add_gets_no_remove),
	KUNIT_CASE(not_asked_without_kverbs),
	KUNIT_CASE(asked_if_it_needs_no_kverbs),
	{}
};

static struct kunit_suite registry_suite = {
	.name = "client_registry",
	.init = registry_init,
	.test_cases = registry_cases,
};
kunit_test_suite(registry_suite);

MODULE_DESCRIPTION("KUnit tests of the RDMA client registry");
MODULE_LICENSE("GPL");
