// SPDX-License-Identifier: GPL-2.0
/* What the model decides, on an adapter that has neither a bus nor a port. */

#include <kunit/test.h>

#define SIM5_DECISIONS_ONLY
#define SIM5_NAMELESS
#include "../whole.c"

#define IOVA		0x10000
#define FIRST_PSN	0xfffffe
#define LOG_QUEUE	3

enum { EQ_PAGE, CQ_PAGE, QP_PAGE, RECORD_PAGE, DATA_PAGE, PAGES = DATA_PAGE + 2 };

struct rig {
	struct sim5_hca hca;
	u32 in[SIM5_LARGEST_LAYOUT / 4], out[SIM5_LARGEST_LAYOUT / 4];
	void *pages[PAGES];
	u32 uar, pd, cq, key;
	struct sim5_qp *qp;
	u16 posted;
};

/* Carries out what @rig->in has, for the object with @number. */
static u8 run(struct rig *rig, u16 opcode, u32 number)
{
	struct sim5_command command = {
		&rig->hca, opcode, 0, rig->in, rig->out, sizeof(rig->in), sizeof(rig->out)
	};
	u8 status;

	rig->in[SIM5_NUMBER_WORD] = (__force u32)cpu_to_be32(number);
	status = sim5_execute(&command);
	memset(rig->in, 0, sizeof(rig->in));
	return status;
}

static u32 make(struct kunit *test, u16 opcode)
{
	struct rig *rig = test->priv;

	KUNIT_ASSERT_EQ(test, run(rig, opcode, 0), MLX5_CMD_STAT_OK);
	return MLX5_GET(alloc_pd_out, rig->out, pd);
}

static __be64 address_of(struct rig *rig, int page)
{
	return cpu_to_be64(virt_to_phys(rig->pages[page]));
}

/* Two pages in reverse order, from 100 bytes into the first */
static u32 make_key(struct kunit *test, u32 pd, bool is_free)
{
	struct rig *rig = test->priv;
	void *mkc = MLX5_ADDR_OF(create_mkey_in, rig->in, memory_key_mkey_entry);
	__be64 *pages = MLX5_ADDR_OF(create_mkey_in, rig->in, klm_pas_mtt);

	MLX5_SET(mkc, mkc, access_mode_1_0, MLX5_MKC_ACCESS_MODE_MTT);
	MLX5_SET(mkc, mkc, free, is_free);
	MLX5_SET(mkc, mkc, umr_en, 1);
	MLX5_SET(mkc, mkc, lr, 1);
	MLX5_SET(mkc, mkc, lw, 1);
	MLX5_SET(mkc, mkc, pd, pd);
	MLX5_SET(mkc, mkc, qpn, SIM5_MASK);
	MLX5_SET64(mkc, mkc, start_addr, IOVA + 100);
	MLX5_SET64(mkc, mkc, len, 2 * PAGE_SIZE - 100);
	MLX5_SET(mkc, mkc, log_page_size, PAGE_SHIFT);
	MLX5_SET(mkc, mkc, translations_octword_size, 1);
	MLX5_SET(create_mkey_in, rig->in, translations_octword_actual_size, 1);
	pages[0] = address_of(rig, DATA_PAGE + 1);
	pages[1] = address_of(rig, DATA_PAGE);
	return mlx5_idx_to_mkey(make(test, MLX5_CMD_OP_CREATE_MKEY));
}

static void make_queues(struct kunit *test)
{
	struct rig *rig = test->priv;
	u64 records = virt_to_phys(rig->pages[RECORD_PAGE]);
	u32 eq;

	MLX5_SET(create_eq_in, rig->in, eq_context_entry.uar_page, rig->uar);
	MLX5_SET(create_eq_in, rig->in, eq_context_entry.log_eq_size, LOG_QUEUE);
	*(__be64 *)MLX5_ADDR_OF(create_eq_in, rig->in, pas) = address_of(rig, EQ_PAGE);
	eq = make(test, MLX5_CMD_OP_CREATE_EQ);

	MLX5_SET(create_cq_in, rig->in, cq_context.uar_page, rig->uar);
	MLX5_SET(create_cq_in, rig->in, cq_context.log_cq_size, LOG_QUEUE);
	MLX5_SET(create_cq_in, rig->in, cq_context.c_eqn_or_apu_element, eq);
	MLX5_SET64(create_cq_in, rig->in, cq_context.dbr_addr, records);
	*(__be64 *)MLX5_ADDR_OF(create_cq_in, rig->in, pas) = address_of(rig, CQ_PAGE);
	rig->cq = make(test, MLX5_CMD_OP_CREATE_CQ);

	MLX5_SET(create_qp_in, rig->in, qpc.uar_page, rig->uar);
	MLX5_SET(create_qp_in, rig->in, qpc.rq_type, MLX5_ZERO_LEN_RQ);
	MLX5_SET(create_qp_in, rig->in, qpc.log_sq_size, LOG_QUEUE);
	MLX5_SET(create_qp_in, rig->in, qpc.cqn_snd, rig->cq);
	MLX5_SET64(create_qp_in, rig->in, qpc.dbr_addr, records + 64);
	*(__be64 *)MLX5_ADDR_OF(create_qp_in, rig->in, pas) = address_of(rig, QP_PAGE);
	rig->qp = sim5_find(&rig->hca, SIM5_QP, make(test, MLX5_CMD_OP_CREATE_QP));
}

static u8 move(struct rig *rig, u16 opcode)
{
	MLX5_SET(rst2init_qp_in, rig->in, qpc.pd, rig->pd);
	MLX5_SET(rst2init_qp_in, rig->in, qpc.mtu, IB_MTU_256);
	MLX5_SET(rst2init_qp_in, rig->in, qpc.next_send_psn, FIRST_PSN);
	MLX5_SET(rst2init_qp_in, rig->in, qpc.retry_count, 1);
	return run(rig, opcode, rig->qp->object.number);
}

static void connect(struct rig *rig)
{
	move(rig, MLX5_CMD_OP_RST2INIT_QP);
	move(rig, MLX5_CMD_OP_INIT2RTR_QP);
	move(rig, MLX5_CMD_OP_RTR2RTS_QP);
}

static void post(struct rig *rig, u8 opcode, u32 length, u32 key)
{
	struct {
		struct mlx5_wqe_ctrl_seg control;
		struct mlx5_wqe_raddr_seg remote;
		struct mlx5_wqe_data_seg data;
	} *wqe = rig->pages[QP_PAGE] + rig->posted * MLX5_SEND_WQE_BB;

	wqe->control.opmod_idx_opcode = cpu_to_be32(rig->posted << 8 | opcode);
	wqe->control.qpn_ds = cpu_to_be32(rig->qp->object.number << 8 | sizeof(*wqe) / 16);
	wqe->control.fm_ce_se = MLX5_WQE_CTRL_CQ_UPDATE;
	wqe->data.byte_count = cpu_to_be32(length);
	wqe->data.lkey = cpu_to_be32(key);
	wqe->data.addr = cpu_to_be64(IOVA + 100);
	((__be32 *)(rig->pages[RECORD_PAGE] + 64))[MLX5_SND_DBR] = cpu_to_be32(++rig->posted);
	sim5_request(rig->qp, 0);
}

static void answer(struct rig *rig, u32 index, u8 code)
{
	struct sim5_message response = {
		.traits = sim5_traits(IB_OPCODE_RC_ACKNOWLEDGE),
		.psn = (FIRST_PSN + index) & SIM5_MASK,
		.aeth = (u32)code << 24,
	};

	sim5_take_response(rig->qp, &response);
}

static u32 completions(struct rig *rig)
{
	return ((struct sim5_cq *)sim5_find(&rig->hca, SIM5_CQ, rig->cq))->produced;
}

static u8 syndrome_of(struct rig *rig, int index)
{
	struct mlx5_err_cqe *entry = (struct mlx5_err_cqe *)rig->pages[CQ_PAGE] + index;

	return entry->op_own >> 4 == MLX5_CQE_REQ_ERR ? entry->syndrome : 0;
}

static int rig_init(struct kunit *test)
{
	struct rig *rig = kunit_kzalloc(test, sizeof(*rig), GFP_KERNEL);
	int i;

	if (!rig)
		return -ENOMEM;

	test->priv = rig;
	sim5_hca_init(&rig->hca, 0);
	rig->hca.phase = SIM5_RUNNING;
	for (i = 0; i < PAGES; i++) {
		rig->pages[i] = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
		if (!rig->pages[i])
			return -ENOMEM;
	}
	rig->uar = make(test, MLX5_CMD_OP_ALLOC_UAR);
	rig->pd = make(test, MLX5_CMD_OP_ALLOC_PD);
	rig->key = make_key(test, rig->pd, false);
	make_queues(test);
	return 0;
}

static void rig_exit(struct kunit *test)
{
	struct rig *rig = test->priv;

	if (rig)
		sim5_forget(&rig->hca, SIM5_DISABLED);
}

static void object_in_use_stays_and_one_that_is_gone_is_refused(struct kunit *test)
{
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DEALLOC_PD, rig->pd),
			MLX5_CMD_STAT_BAD_RES_STATE_ERR);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DESTROY_CQ, rig->cq),
			MLX5_CMD_STAT_BAD_RES_STATE_ERR);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DESTROY_MKEY, mlx5_mkey_to_idx(rig->key)), 0);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DEALLOC_PD, rig->pd), 0);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DEALLOC_PD, rig->pd), MLX5_CMD_STAT_BAD_RES_ERR);
	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_RST2INIT_QP), MLX5_CMD_STAT_BAD_RES_ERR);
	KUNIT_EXPECT_NE(test, make(test, MLX5_CMD_OP_ALLOC_PD), rig->pd);
}

static void refused_command_makes_nothing(struct kunit *test)
{
	struct rig *rig = test->priv;

	MLX5_SET(create_mkey_in, rig->in, memory_key_mkey_entry.pd, rig->pd);
	MLX5_SET(create_mkey_in, rig->in, memory_key_mkey_entry.bsf_en, 1);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_CREATE_MKEY, 0), MLX5_CMD_STAT_BAD_PARAM_ERR);
	KUNIT_EXPECT_EQ(test, ((struct sim5_object *)sim5_find(&rig->hca, SIM5_PD, rig->pd))->users, 1);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_CREATE_DCT, 0), MLX5_CMD_STAT_BAD_OP_ERR);
	rig->hca.phase = SIM5_ENABLED;
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_ALLOC_PD, 0), MLX5_CMD_STAT_BAD_SYS_STATE_ERR);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_INIT_HCA, 0), MLX5_CMD_STAT_NO_RES_ERR);
}

static void qp_takes_its_states_in_order(struct kunit *test)
{
	struct rig *rig = test->priv;

	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_INIT2RTR_QP), MLX5_CMD_STAT_BAD_QP_STATE_ERR);
	connect(rig);
	KUNIT_EXPECT_EQ(test, sim5_qpc(rig->qp, state), MLX5_QP_STATE_RTS);
	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_2ERR_QP), 0);
	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_RTS2RTS_QP), MLX5_CMD_STAT_BAD_QP_STATE_ERR);
	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_2RST_QP), 0);
	KUNIT_EXPECT_EQ(test, move(rig, MLX5_CMD_OP_RST2INIT_QP), 0);
}

static void key_opens_only_its_own(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct sim5_access access = { &rig->hca, rig->pd, 0, MLX5_PERM_LOCAL_WRITE, true }, other;
	u64 end = IOVA + 2 * PAGE_SIZE;
	char text[] = "abcd";

	KUNIT_EXPECT_TRUE(test, sim5_reach(access, rig->key, IOVA + PAGE_SIZE - 2, text, 4));
	KUNIT_EXPECT_EQ(test, memcmp(rig->pages[DATA_PAGE + 1] + PAGE_SIZE - 2, "ab", 2), 0);
	KUNIT_EXPECT_EQ(test, memcmp(rig->pages[DATA_PAGE], "cd", 2), 0);

	KUNIT_EXPECT_TRUE(test, sim5_reach(access, rig->key, end - 4, text, 4));
	KUNIT_EXPECT_FALSE(test, sim5_reach(access, rig->key, end - 3, text, 4));
	KUNIT_EXPECT_FALSE(test, sim5_reach(access, rig->key, IOVA + 99, text, 4));
	KUNIT_EXPECT_FALSE(test, sim5_reach(access, rig->key + 1, end - 4, text, 4));
	other = access;
	other.pd++;
	KUNIT_EXPECT_FALSE(test, sim5_reach(other, rig->key, end - 4, text, 4));
	other = access;
	other.right = MLX5_PERM_REMOTE_WRITE;
	KUNIT_EXPECT_FALSE(test, sim5_reach(other, rig->key, end - 4, text, 4));
}

static void umr_changes_what_its_mask_names_if_it_may(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct sim5_access access = { &rig->hca, rig->pd, 0, MLX5_PERM_LOCAL_READ };
	struct sim5_umr umr = { .control.flags = SIM5_MUST_BE_FREE };
	u32 key = make_key(test, rig->pd, true);

	KUNIT_EXPECT_FALSE(test, sim5_reach(access, key, IOVA + 100, NULL, 1));
	umr.control.mkey_mask = cpu_to_be64(MLX5_MKEY_MASK_FREE | MLX5_MKEY_MASK_KEY);
	MLX5_SET(mkc, umr.context, mkey_7_0, 7);
	KUNIT_EXPECT_EQ(test, sim5_umr(access, false, key, &umr, sizeof(umr)), 0);
	KUNIT_EXPECT_TRUE(test, sim5_reach(access, key + 7, IOVA + 100, NULL, 1));
	KUNIT_EXPECT_EQ(test, sim5_umr(access, false, key, &umr, sizeof(umr)),
			MLX5_CQE_SYNDROME_MW_BIND_ERR);

	umr.control.flags = 0;
	umr.control.mkey_mask = cpu_to_be64(MLX5_MKEY_MASK_PD);
	MLX5_SET(mkc, umr.context, pd, make(test, MLX5_CMD_OP_ALLOC_PD));
	KUNIT_EXPECT_NE(test, sim5_umr(access, false, key, &umr, sizeof(umr)), 0);
	KUNIT_EXPECT_EQ(test, sim5_umr(access, true, key, &umr, sizeof(umr)), 0);
	KUNIT_EXPECT_EQ(test, run(rig, MLX5_CMD_OP_DEALLOC_PD, MLX5_GET(mkc, umr.context, pd)),
			MLX5_CMD_STAT_BAD_RES_STATE_ERR);
}

static void cq_tells_once_per_request_and_overflows(struct kunit *test)
{
	struct rig *rig = test->priv;
	__be32 *request = (__be32 *)rig->pages[RECORD_PAGE] + SIM5_ARM_RECORD;
	struct mlx5_cqe64 entry = {};
	int i;

	sim5_complete(&rig->hca, rig->cq, &entry, false);
	KUNIT_EXPECT_FALSE(test, sim5_notify(&rig->hca));
	*request = 0;
	KUNIT_EXPECT_TRUE(test, sim5_notify(&rig->hca));
	*request = 0;
	KUNIT_EXPECT_FALSE(test, sim5_notify(&rig->hca));
	*request = cpu_to_be32(1 << SIM5_EVENTS_SHIFT | MLX5_CQ_DB_REQ_NOT_SOL);
	KUNIT_EXPECT_FALSE(test, sim5_notify(&rig->hca));
	sim5_complete(&rig->hca, rig->cq, &entry, true);
	KUNIT_EXPECT_TRUE(test, sim5_notify(&rig->hca));

	for (i = 2; i < BIT(LOG_QUEUE); i++)
		KUNIT_EXPECT_TRUE(test, sim5_complete(&rig->hca, rig->cq, &entry, false));
	KUNIT_EXPECT_FALSE(test, sim5_complete(&rig->hca, rig->cq, &entry, false));
}

static void requester_goes_back_until_its_retries_run_out(struct kunit *test)
{
	struct rig *rig = test->priv;
	struct sim5_requester *requester = &rig->qp->requester;

	connect(rig);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 600, rig->key);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 600, rig->key);
	answer(rig, 6, SIM5_ACK);
	KUNIT_EXPECT_EQ(test, completions(rig), 0);

	answer(rig, 4, SIM5_NAK_SEQUENCE);
	KUNIT_EXPECT_EQ(test, completions(rig), 1);
	KUNIT_EXPECT_EQ(test, sim5_ahead(requester->next, FIRST_PSN), 4);
	sim5_request(rig->qp, 0);
	KUNIT_EXPECT_EQ(test, sim5_ahead(requester->next, FIRST_PSN), 6);

	answer(rig, 4, SIM5_NAK_SEQUENCE);
	KUNIT_EXPECT_EQ(test, syndrome_of(rig, 0), 0);
	KUNIT_EXPECT_EQ(test, syndrome_of(rig, 1), MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
	KUNIT_EXPECT_EQ(test, sim5_qpc(rig->qp, state), MLX5_QP_STATE_ERR);
}

static void ack_cannot_finish_a_read(struct kunit *test)
{
	struct rig *rig = test->priv;

	connect(rig);
	post(rig, MLX5_OPCODE_RDMA_READ, 10, rig->key);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 10, rig->key);
	answer(rig, 1, SIM5_ACK);

	KUNIT_EXPECT_EQ(test, completions(rig), 0);
	KUNIT_EXPECT_EQ(test, sim5_ahead(rig->qp->requester.next, FIRST_PSN), 0);
}

static void bad_key_fails_in_its_turn_and_flushes_the_rest(struct kunit *test)
{
	struct rig *rig = test->priv;

	connect(rig);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 10, rig->key);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 10, rig->key + 1);
	post(rig, MLX5_OPCODE_RDMA_WRITE, 10, rig->key);
	KUNIT_EXPECT_EQ(test, completions(rig), 0);

	answer(rig, 0, SIM5_ACK);
	sim5_request(rig->qp, 0);
	KUNIT_EXPECT_EQ(test, syndrome_of(rig, 0), 0);
	KUNIT_EXPECT_EQ(test, syndrome_of(rig, 1), MLX5_CQE_SYNDROME_LOCAL_PROT_ERR);
	KUNIT_EXPECT_EQ(test, syndrome_of(rig, 2), MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

static void rnr_codes_are_those_of_the_specification(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, sim5_rnr_microseconds(IB_RNR_TIMER_000_01), 10);
	KUNIT_EXPECT_EQ(test, sim5_rnr_microseconds(IB_RNR_TIMER_000_03), 30);
	KUNIT_EXPECT_EQ(test, sim5_rnr_microseconds(IB_RNR_TIMER_000_64), 640);
	KUNIT_EXPECT_EQ(test, sim5_rnr_microseconds(IB_RNR_TIMER_491_52), 491520);
	KUNIT_EXPECT_EQ(test, sim5_rnr_microseconds(IB_RNR_TIMER_655_36), 655360);
}

static void packet_unpacks_as_it_was_packed_unless_it_is_cut(struct kunit *test)
{
	struct sim5_message sent = { .psn = 5, .rkey = 6, .immediate = 7, .srqn = 8, .size = 3 }, got;
	struct sk_buff *skb;

	sent.opcode = sim5_opcode(SIM5_XRC, SIM5_WRITE | SIM5_FIRST | SIM5_LAST | SIM5_IMMEDIATE);
	skb = sim5_pack(&sent);
	KUNIT_ASSERT_NOT_NULL(test, skb);

	KUNIT_EXPECT_EQ(test, skb->len, SIMIB_LINK_HEADER + 12 + 4 + 16 + 4 + 4 + 4);
	KUNIT_EXPECT_TRUE(test, sim5_unpack(skb, &got));
	KUNIT_EXPECT_TRUE(test, got.psn == 5 && got.rkey == 6 && got.immediate == 7 && got.srqn == 8);
	KUNIT_EXPECT_TRUE(test, got.size == 3 && got.payload == sent.payload);
	skb_trim(skb, skb->len - 4);
	KUNIT_EXPECT_FALSE(test, sim5_unpack(skb, &got));
	KUNIT_EXPECT_EQ(test, sim5_opcode(IB_OPCODE_UC, SIM5_READ | SIM5_FIRST | SIM5_LAST), -1);
	kfree_skb(skb);
}

static struct kunit_case firmware_cases[] = {
	KUNIT_CASE(object_in_use_stays_and_one_that_is_gone_is_refused),
	KUNIT_CASE(refused_command_makes_nothing),
	KUNIT_CASE(qp_takes_its_states_in_order),
	KUNIT_CASE(key_opens_only_its_own),
	KUNIT_CASE(umr_changes_what_its_mask_names_if_it_may),
	KUNIT_CASE(cq_tells_once_per_request_and_overflows),
	KUNIT_CASE(requester_goes_back_until_its_retries_run_out),
	KUNIT_CASE(ack_cannot_finish_a_read),
	KUNIT_CASE(bad_key_fails_in_its_turn_and_flushes_the_rest),
	KUNIT_CASE(rnr_codes_are_those_of_the_specification),
	KUNIT_CASE(packet_unpacks_as_it_was_packed_unless_it_is_cut),
	{}
};

static struct kunit_suite firmware_suite = {
	.name = "mlx5",
	.init = rig_init,
	.exit = rig_exit,
	.test_cases = firmware_cases,
};
kunit_test_suite(firmware_suite);

MODULE_DESCRIPTION("KUnit tests of the mlx5 model's decisions");
MODULE_LICENSE("GPL");
