// SPDX-License-Identifier: GPL-2.0
/* The work request that changes a memory key: it registers, binds and invalidates. */

#include "hca.h"

/* The kernel names the first two for the state that fails the request. */
#define SIM5_MUST_BE_FREE	MLX5_UMR_CHECK_NOT_FREE
#define SIM5_MUST_BE_IN_USE	MLX5_UMR_CHECK_FREE
#define SIM5_MUST_BE_OURS	BIT(3)

struct sim5_umr {
	struct mlx5_wqe_umr_ctrl_seg control;
	u32 context[MLX5_ST_SZ_DW(mkc)];
	struct mlx5_wqe_data_seg data[];	/* the list itself, or where it is */
};

static const struct {
	u64 bit;
	struct sim5_field field;
} sim5_changes[] = {
	{ MLX5_MKEY_MASK_LEN, SIM5_FIELD(mkc, len) },
	{ MLX5_MKEY_MASK_LEN, SIM5_FIELD(mkc, length64) },
	{ MLX5_MKEY_MASK_PAGE_SIZE, SIM5_FIELD(mkc, log_page_size) },
	{ MLX5_MKEY_MASK_START_ADDR, SIM5_FIELD(mkc, start_addr) },
	{ MLX5_MKEY_MASK_PD, SIM5_FIELD(mkc, pd) },
	{ MLX5_MKEY_MASK_EN_RINVAL, SIM5_FIELD(mkc, en_rinval) },
	{ MLX5_MKEY_MASK_KEY, SIM5_FIELD(mkc, mkey_7_0) },
	{ MLX5_MKEY_MASK_QPN, SIM5_FIELD(mkc, qpn) },
	{ MLX5_MKEY_MASK_LR, SIM5_FIELD(mkc, lr) },
	{ MLX5_MKEY_MASK_LW, SIM5_FIELD(mkc, lw) },
	{ MLX5_MKEY_MASK_RR, SIM5_FIELD(mkc, rr) },
	{ MLX5_MKEY_MASK_RW, SIM5_FIELD(mkc, rw) },
	{ MLX5_MKEY_MASK_A, SIM5_FIELD(mkc, a) },
	{ MLX5_MKEY_MASK_RELAXED_ORDERING_WRITE, SIM5_FIELD(mkc, relaxed_ordering_write) },
	{ MLX5_MKEY_MASK_RELAXED_ORDERING_READ, SIM5_FIELD(mkc, relaxed_ordering_read) },
	{ MLX5_MKEY_MASK_FREE, SIM5_FIELD(mkc, free) },
};

static bool sim5_may_change(struct sim5_access access, bool privileged, const struct sim5_key *key,
			    const struct sim5_umr *umr)
{
	u32 qpn = MLX5_GET(mkc, key->context, qpn);
	u8 flags = umr->control.flags;

	if (!MLX5_GET(mkc, key->context, umr_en) ||
	    flags & (MLX5_GET(mkc, key->context, free) ? SIM5_MUST_BE_IN_USE : SIM5_MUST_BE_FREE))
		return false;
	if (flags & SIM5_MUST_BE_OURS && qpn != SIM5_MASK && qpn != access.qpn)
		return false;
	if (be64_to_cpu(umr->control.mkey_mask) & MLX5_MKEY_MASK_PD)
		return privileged && sim5_find(access.hca, SIM5_PD, MLX5_GET(mkc, umr->context, pd));
	return privileged || MLX5_GET(mkc, key->context, pd) == access.pd;
}

static u8 sim5_change_list(struct sim5_access access, struct sim5_key *key,
			   const struct sim5_umr *umr, u32 data_size)
{
	const struct mlx5_wqe_umr_ctrl_seg *control = &umr->control;
	u32 size = be16_to_cpu(control->xlt_octowords) * 16;
	u64 offset = 0;

	if (control->flags & MLX5_UMR_TRANSLATION_OFFSET_EN)
		offset = ((u64)be32_to_cpu(control->xlt_offset_47_16) << 16 |
			  be16_to_cpu(control->xlt_offset)) * 16;
	if (!size)
		return 0;
	if (offset + size > key->list_size)
		return MLX5_CQE_SYNDROME_MW_BIND_ERR;

	if (!(control->flags & MLX5_UMR_INLINE))
		return sim5_reach_list(access, umr->data, data_size / sizeof(*umr->data), 0,
				       key->list + offset, size);
	if (size > data_size)
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	memcpy(key->list + offset, umr->data, size);
	return 0;
}

/*
 * Returns the syndrome of a completion. The driver's own QP is @privileged: it
 * may change the keys of any PD, and move them to another.
 */
u8 sim5_umr(struct sim5_access access, bool privileged, u32 value, const void *request, u32 size)
{
	struct sim5_key *key = sim5_find(access.hca, SIM5_KEY, mlx5_mkey_to_idx(value));
	const struct sim5_umr *umr = request;
	u8 syndrome;
	int i;

	if (size < sizeof(*umr))
		return MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR;
	if (!key || !sim5_may_change(access, privileged, key, umr))
		return MLX5_CQE_SYNDROME_MW_BIND_ERR;

	syndrome = sim5_change_list(access, key, umr, size - sizeof(*umr));
	if (syndrome)
		return syndrome;

	for (i = 0; i < ARRAY_SIZE(sim5_changes); i++) {
		if (be64_to_cpu(umr->control.mkey_mask) & sim5_changes[i].bit)
			sim5_copy_field(key->context, umr->context, sim5_changes[i].field);
	}
	sim5_disuse(&key->object, SIM5_PD);
	sim5_use(&key->object, SIM5_PD, MLX5_GET(mkc, key->context, pd));
	return 0;
}
