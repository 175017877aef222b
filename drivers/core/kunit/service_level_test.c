// SPDX-License-Identifier: GPL-2.0
/* The setter, and the path query as it leaves a simulated InfiniBand port. */

#include <rdma/ib.h>
#include <rdma/ib_cache.h>
#include <rdma/ib_sa.h>
#include <rdma/rdma_cm_ib.h>

#include "sim_device.h"

#define PATIENCE	(20 * HZ)
#define SA_NO_RECORDS	0x0300

/* What the stock kernel asks for on behalf of an AF_IB address */
#define STOCK_MASK	(IB_SA_PATH_REC_DGID | IB_SA_PATH_REC_SGID | IB_SA_PATH_REC_PKEY | \
			 IB_SA_PATH_REC_NUMB_PATH | IB_SA_PATH_REC_REVERSIBLE |		   \
			 IB_SA_PATH_REC_SERVICE_ID | IB_SA_PATH_REC_TRAFFIC_CLASS)

struct fixture {
	struct rdmasim_dev *sim;
	struct rdmasim_tap tap;
	struct completion queried;
	struct ib_sa_mad query;
	struct rdma_cm_id *id;
	struct completion answered;
	enum rdma_cm_event_type event;
};

static void on_mad(struct rdmasim_tap *tap, const struct ib_mad *mad)
{
	struct fixture *f = container_of(tap, struct fixture, tap);

	if (mad->mad_hdr.attr_id != cpu_to_be16(IB_SA_ATTR_PATH_REC))
		return;
	memcpy(&f->query, mad, sizeof(f->query));
	complete(&f->queried);
}

static int on_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct fixture *f = id->context;

	f->event = event->event;
	complete(&f->answered);
	return 0;
}

static void expect_event(struct kunit *test, enum rdma_cm_event_type event)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&f->answered, PATIENCE), 0);
	KUNIT_ASSERT_EQ(test, f->event, event);
}

static int set_sl(struct kunit *test, u8 sl)
{
	return compat_set_service_level(((struct fixture *)test->priv)->id, sl);
}

/* Starts to resolve the route, and returns the SL in the query. */
static u8 query(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct sa_path_rec path = {};

	KUNIT_ASSERT_EQ(test, rdma_resolve_route(f->id, jiffies_to_msecs(PATIENCE)), 0);
	KUNIT_ASSERT_NE(test, wait_for_completion_timeout(&f->queried, PATIENCE), 0);
	ib_sa_unpack_path(f->query.data, &path);
	return path.sl;
}

static u64 query_mask(struct kunit *test)
{
	return be64_to_cpu(((struct fixture *)test->priv)->query.sa_hdr.comp_mask);
}

static void answer(struct kunit *test, u16 status, u8 sl)
{
	struct fixture *f = test->priv;
	struct ib_sa_mad reply = f->query;
	struct sa_path_rec path = {};

	ib_sa_unpack_path(reply.data, &path);
	path.sl = sl;
	ib_sa_pack_path(&path, reply.data);
	reply.mad_hdr.method = IB_MGMT_METHOD_GET_RESP;
	reply.mad_hdr.status = cpu_to_be16(status);
	KUNIT_ASSERT_EQ(test, rdmasim_receive(f->sim, 1, (struct ib_mad *)&reply), 0);
}

static void unset_query_is_the_stock_one(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_EXPECT_EQ(test, query(test), 0);
	KUNIT_EXPECT_EQ(test, query_mask(test), be64_to_cpu(STOCK_MASK));

	answer(test, 0, 9);
	expect_event(test, RDMA_CM_EVENT_ROUTE_RESOLVED);
	KUNIT_EXPECT_EQ(test, f->id->route.path_rec->sl, 9);
}

static void query_carries_every_value(struct kunit *test)
{
	u8 sl;

	for (sl = 0; sl < 16; sl++) {
		KUNIT_ASSERT_EQ(test, set_sl(test, sl), 0);
		KUNIT_EXPECT_EQ(test, query(test), sl);
		KUNIT_EXPECT_EQ(test, query_mask(test),
				be64_to_cpu(STOCK_MASK | IB_SA_PATH_REC_SL));
		answer(test, SA_NO_RECORDS, sl);
		expect_event(test, RDMA_CM_EVENT_ROUTE_ERROR);
	}
}

static void bad_value_changes_nothing(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_sl(test, 3), 0);
	KUNIT_ASSERT_EQ(test, set_sl(test, 7), 0);

	KUNIT_EXPECT_EQ(test, set_sl(test, 16), -EINVAL);
	KUNIT_EXPECT_EQ(test, set_sl(test, 255), -EINVAL);
	KUNIT_EXPECT_EQ(test, query(test), 7);
}

static void refused_once_resolving(struct kunit *test)
{
	struct fixture *f = test->priv;

	KUNIT_ASSERT_EQ(test, set_sl(test, 5), 0);
	query(test);
	KUNIT_EXPECT_EQ(test, set_sl(test, 6), -EINVAL);

	answer(test, 0, 5);
	expect_event(test, RDMA_CM_EVENT_ROUTE_RESOLVED);
	KUNIT_EXPECT_EQ(test, set_sl(test, 6), -EINVAL);
	KUNIT_EXPECT_EQ(test, f->id->route.path_rec->sl, 5);
}

static void other_sl_in_answer_is_an_error(struct kunit *test)
{
	KUNIT_ASSERT_EQ(test, set_sl(test, 5), 0);
	query(test);

	answer(test, 0, 4);
	expect_event(test, RDMA_CM_EVENT_ROUTE_ERROR);
}

static void supplied_path_must_agree(struct kunit *test)
{
	struct fixture *f = test->priv;
	struct sa_path_rec path = { .sl = 4 };

	KUNIT_ASSERT_EQ(test, set_sl(test, 5), 0);

	KUNIT_EXPECT_EQ(test, rdma_set_ib_path(f->id, &path), -EINVAL);
	path.sl = 5;
	KUNIT_EXPECT_EQ(test, rdma_set_ib_path(f->id, &path), 0);
}

static void release_id(void *id)
{
	rdma_destroy_id(id);
}

/* Leaves an identifier whose address is resolved, to the port's own GID. */
static int service_level_init(struct kunit *test)
{
	struct fixture *f = kunit_kzalloc(test, sizeof(*f), GFP_KERNEL);
	struct sockaddr_ib address = {
		.sib_family = AF_IB,
		.sib_pkey = cpu_to_be16(IB_DEFAULT_PKEY_FULL),
		.sib_sid = cpu_to_be64(RDMA_IB_IP_PS_TCP),
		.sib_sid_mask = cpu_to_be64(RDMA_IB_IP_PS_MASK),
	};

	KUNIT_ASSERT_NOT_NULL(test, f);
	test->priv = f;
	init_completion(&f->queried);
	init_completion(&f->answered);
	f->tap.sent = on_mad;
	f->sim = sim_device(test, "ib");
	rdmasim_set_tap(f->sim, &f->tap);

	f->id = rdma_create_id(&init_net, on_event, f, RDMA_PS_TCP, IB_QPT_RC);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, f->id);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_id, f->id), 0);
	KUNIT_ASSERT_EQ(test, rdma_query_gid(&f->sim->ibdev, 1, 0, (union ib_gid *)&address.sib_addr),
			0);
	KUNIT_ASSERT_EQ(test, rdma_resolve_addr(f->id, (struct sockaddr *)&address,
						(struct sockaddr *)&address, 1000), 0);
	expect_event(test, RDMA_CM_EVENT_ADDR_RESOLVED);
	return 0;
}

static struct kunit_case service_level_cases[] = {
	KUNIT_CASE(unset_query_is_the_stock_one),
	KUNIT_CASE(query_carries_every_value),
	KUNIT_CASE(bad_value_changes_nothing),
	KUNIT_CASE(refused_once_resolving),
	KUNIT_CASE(other_sl_in_answer_is_an_error),
	KUNIT_CASE(supplied_path_must_agree),
	{}
};

static struct kunit_suite service_level_suite = {
	.name = "service_level",
	.init = service_level_init,
	.test_cases = service_level_cases,
};
kunit_test_suite(service_level_suite);

MODULE_DESCRIPTION("KUnit tests of the RDMA CM's service level");
MODULE_LICENSE("GPL");
