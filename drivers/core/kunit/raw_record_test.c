// SPDX-License-Identifier: GPL-2.0
/* The bytes of a raw record. */

#include <rdma/raw_dump.h>

#include "sim_device.h"

static void header_is_little_endian(struct kunit *test)
{
	static const u8 expected[] = { 'R', 'D', 'M', 'P', 1, 0, 2, 3, 4, 3, 2, 1, 56, 0, 0, 0 };
	struct rdma_raw_mr rec;

	rdma_raw_begin(&rec, sizeof(rec), RDMA_RAW_DRIVER_SIW, RDMA_RAW_KIND_MR, 0x01020304);

	KUNIT_EXPECT_MEMEQ(test, &rec, expected, sizeof(expected));
}

static void no_byte_is_left_over(struct kunit *test)
{
	struct rdma_raw_rxe_qp rec;

	memset(&rec, 0xa5, sizeof(rec));
	rdma_raw_begin(&rec, sizeof(rec), RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_QP, 1);

	KUNIT_EXPECT_NULL(test, memchr_inv((u8 *)&rec + sizeof(rec.qp.hdr), 0,
					   sizeof(rec) - sizeof(rec.qp.hdr)));
}

static void put_takes_the_whole_record_or_nothing(struct kunit *test)
{
	struct sk_buff *msg = alloc_skb(256, GFP_KERNEL);
	struct rdma_raw_cq rec;
	struct nlattr *attr;
	unsigned int before;

	KUNIT_ASSERT_NOT_NULL(test, msg);
	attr = (struct nlattr *)msg->data;
	rdma_raw_begin(&rec, sizeof(rec), RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_CQ, 7);
	rdma_raw_set_queue(&rec.queue, 15, 2, 9, 7);

	KUNIT_EXPECT_EQ(test, rdma_raw_put(msg, &rec), 0);
	KUNIT_EXPECT_EQ(test, nla_type(attr), RDMA_NLDEV_ATTR_RES_RAW);
	KUNIT_EXPECT_EQ(test, nla_len(attr), sizeof(rec));
	KUNIT_EXPECT_MEMEQ(test, nla_data(attr), &rec, sizeof(rec));

	skb_put_zero(msg, skb_tailroom(msg) - sizeof(rec));
	before = msg->len;
	KUNIT_EXPECT_EQ(test, rdma_raw_put(msg, &rec), -EMSGSIZE);
	KUNIT_EXPECT_EQ(test, msg->len, before);
	kfree_skb(msg);
}

static void qp_names_its_pd_and_cq(struct kunit *test)
{
	struct ib_device *device = &sim_device(test, "roce")->ibdev;
	struct ib_qp_init_attr attr = { .qp_type = IB_QPT_RC };
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct rdma_raw_qp rec;
	struct ib_qp *qp;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, pd);
	attr.send_cq = ib_alloc_cq(device, NULL, 4, 0, IB_POLL_DIRECT);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, attr.send_cq);
	attr.recv_cq = attr.send_cq;
	qp = ib_create_qp(pd, &attr);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, qp);

	rdma_raw_begin_qp(&rec, sizeof(rec), RDMA_RAW_DRIVER_SIM, qp);

	KUNIT_EXPECT_EQ(test, le32_to_cpu(rec.hdr.id), qp->qp_num);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(rec.pdn), pd->res.id);
	KUNIT_EXPECT_EQ(test, le32_to_cpu(rec.send_cqn), attr.send_cq->res.id);
	KUNIT_EXPECT_EQ(test, rec.type, IB_QPT_RC);
	KUNIT_EXPECT_FALSE(test, rec.is_user);
	ib_destroy_qp(qp);
	ib_free_cq(attr.send_cq);
	ib_dealloc_pd(pd);
}

static void kernel_mr_hides_its_address(struct kunit *test)
{
	struct ib_pd pd = { .res.id = 9 };
	struct ib_mr mr = { .pd = &pd, .type = IB_MR_TYPE_MEM_REG };
	struct rdma_raw_mr rec;

	rdma_raw_begin_mr(&rec, RDMA_RAW_DRIVER_RXE, &mr, (uintptr_t)&mr, 4096);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(rec.iova), 0);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(rec.length), 4096);
	KUNIT_EXPECT_EQ(test, rec.type, RDMA_RAW_MR_FAST_REG);

	mr.res.user = true;
	rdma_raw_begin_mr(&rec, RDMA_RAW_DRIVER_RXE, &mr, 0x7000, 4096);
	KUNIT_EXPECT_EQ(test, le64_to_cpu(rec.iova), 0x7000);
	KUNIT_EXPECT_EQ(test, rec.type, RDMA_RAW_MR_USER);
}

static struct kunit_case raw_record_cases[] = {
	KUNIT_CASE(header_is_little_endian),
	KUNIT_CASE(no_byte_is_left_over),
	KUNIT_CASE(put_takes_the_whole_record_or_nothing),
	KUNIT_CASE(qp_names_its_pd_and_cq),
	KUNIT_CASE(kernel_mr_hides_its_address),
	{}
};

static struct kunit_suite raw_record_suite = {
	.name = "raw_record",
	.test_cases = raw_record_cases,
};
kunit_test_suite(raw_record_suite);

MODULE_DESCRIPTION("KUnit tests of raw dump records");
MODULE_LICENSE("GPL");
