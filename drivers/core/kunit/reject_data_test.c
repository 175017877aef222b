// SPDX-License-Identifier: GPL-2.0
/* Which statuses rdma_consumer_reject_data() takes for a consumer's reject. */

#include <rdma/ib_cm.h>

#include "sim_device.h"

/* Tries every reject reason and every errno. Only @consumers may give the data. */
static void expect_only(struct kunit *test, struct rdmasim_dev *sim, unsigned int port,
			int consumers)
{
	static const u8 data[] = { 1, 2, 3 };
	struct rdma_cm_id id = { .device = &sim->ibdev, .port_num = port };
	struct rdma_cm_event event = {
		.event = RDMA_CM_EVENT_REJECTED,
		.param.conn = { .private_data = data, .private_data_len = sizeof(data) },
	};

	for (event.status = -EHWPOISON; event.status < 64; event.status++) {
		bool gives = event.status == consumers;
		u8 length = U8_MAX;
		const void *got = rdma_consumer_reject_data(&id, &event, &length);

		KUNIT_EXPECT_PTR_EQ_MSG(test, got, gives ? (const void *)data : NULL,
					"status %d", event.status);
		KUNIT_EXPECT_EQ_MSG(test, length, gives ? sizeof(data) : 0,
				    "status %d", event.status);
	}
}

static void infiniband(struct kunit *test)
{
	expect_only(test, sim_device(test, "ib"), 1, IB_CM_REJ_CONSUMER_DEFINED);
}

static void roce(struct kunit *test)
{
	expect_only(test, sim_device(test, "roce"), 1, IB_CM_REJ_CONSUMER_DEFINED);
}

static void iwarp(struct kunit *test)
{
	expect_only(test, sim_device(test, "iwarp"), 1, -ECONNREFUSED);
}

static void the_port_decides(struct kunit *test)
{
	struct rdmasim_dev *sim = sim_device(test, "roce,iwarp");

	expect_only(test, sim, 1, IB_CM_REJ_CONSUMER_DEFINED);
	expect_only(test, sim, 2, -ECONNREFUSED);
}

static struct kunit_case reject_data_cases[] = {
	KUNIT_CASE(infiniband),
	KUNIT_CASE(roce),
	KUNIT_CASE(iwarp),
	KUNIT_CASE(the_port_decides),
	{}
};

static struct kunit_suite reject_data_suite = {
	.name = "reject_data",
	.test_cases = reject_data_cases,
};
kunit_test_suite(reject_data_suite);

MODULE_DESCRIPTION("KUnit tests of the data of a consumer's reject");
MODULE_LICENSE("GPL");
