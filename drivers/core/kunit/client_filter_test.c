// SPDX-License-Identifier: GPL-2.0
/* The filter of each of the core's clients, over each kind of device. */

#include <linux/tracepoint.h>

#include "sim_device.h"

enum { MAD, SA, MULTICAST, CM, CMA, UMAD, CLIENTS };

static const char * const client_names[CLIENTS] = {
	"mad", "sa", "ib_multicast", "cm", "cma", "umad"
};

/* The filters are static, so their answers are taken from the tracepoint. */
static struct tracepoint *decision;
static char outcomes[CLIENTS][16];

static void on_decision(void *data, u32 index, const char *device, const char *client,
			const char *outcome, int error)
{
	int i = match_string(client_names, CLIENTS, client);

	if (i >= 0)
		strscpy(outcomes[i], outcome, sizeof(outcomes[i]));
}

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *module = ((struct tp_module *)data)->mod;
	unsigned int i;

	for (i = 0; i < module->num_tracepoints; i++) {
		struct tracepoint *point = tracepoint_ptr_deref(&module->tracepoints_ptrs[i]);

		if (!strcmp(point->name, "rdma_client_decision"))
			decision = point;
	}
	return NOTIFY_OK;
}

static void expect_attached(struct kunit *test, const char *spec, unsigned long attached)
{
	int i;

	memset(outcomes, 0, sizeof(outcomes));
	sim_device_remove(test, sim_device(test, spec));
	for (i = 0; i < CLIENTS; i++)
		KUNIT_EXPECT_STREQ_MSG(test, outcomes[i],
				       attached & BIT(i) ? "attached" : "skipped",
				       "client %s on %s", client_names[i], spec);
}

#define ROCE_CLIENTS	(BIT(MAD) | BIT(CM) | BIT(CMA) | BIT(UMAD))
#define IB_CLIENTS	(ROCE_CLIENTS | BIT(SA) | BIT(MULTICAST))

static void eswitch(struct kunit *test)
{
	expect_attached(test, "switchdev", 0);
	expect_attached(test, "switchdev:512", 0);
}

static void ethernet_without_roce(struct kunit *test)
{
	expect_attached(test, "eth:2", 0);
}

static void iwarp(struct kunit *test)
{
	expect_attached(test, "iwarp", BIT(CMA));
}

static void roce(struct kunit *test)
{
	expect_attached(test, "roce", ROCE_CLIENTS);
}

static void infiniband(struct kunit *test)
{
	expect_attached(test, "ib:2", IB_CLIENTS);
}

static void one_capable_port_is_enough(struct kunit *test)
{
	expect_attached(test, "switchdev:253,roce", ROCE_CLIENTS);
	expect_attached(test, "eth,ib,eth", IB_CLIENTS);
	expect_attached(test, "roce,switchdev:7", ROCE_CLIENTS);
	expect_attached(test, "eth,iwarp", BIT(CMA));
}

static void no_kernel_verbs(struct kunit *test)
{
	int i;

	sim_device(test, "ib,no-kverbs");
	for (i = 0; i < CLIENTS; i++)
		KUNIT_EXPECT_STREQ_MSG(test, outcomes[i], "no-kverbs", "%s", client_names[i]);
}

static void stop_watching(void *unused)
{
	tracepoint_probe_unregister(decision, on_decision, NULL);
	tracepoint_synchronize_unregister();
}

static int filter_init(struct kunit *test)
{
	struct notifier_block finder = { .notifier_call = on_module };

	/* Registering replays the modules that are loaded. */
	register_tracepoint_module_notifier(&finder);
	unregister_tracepoint_module_notifier(&finder);
	KUNIT_ASSERT_NOT_NULL_MSG(test, decision, "ib_core has no rdma_client_decision");
	KUNIT_ASSERT_EQ(test, tracepoint_probe_register(decision, on_decision, NULL), 0);
	return kunit_add_action_or_reset(test, stop_watching, NULL);
}

static struct kunit_case filter_cases[] = {
	KUNIT_CASE(eswitch),
	KUNIT_CASE(ethernet_without_roce),
	KUNIT_CASE(iwarp),
	KUNIT_CASE(roce),
	KUNIT_CASE(infiniband),
	KUNIT_CASE(one_capable_port_is_enough),
	KUNIT_CASE(no_kernel_verbs),
	{}
};

static struct kunit_suite filter_suite = {
	.name = "client_filter",
	.init = filter_init,
	.test_cases = filter_cases,
};
kunit_test_suite(filter_suite);

MODULE_DESCRIPTION("KUnit tests of the core clients' filters");
MODULE_LICENSE("GPL");
