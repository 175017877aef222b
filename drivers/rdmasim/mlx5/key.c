// SPDX-License-Identifier: GPL-2.0
/* Memory keys, and the memory that they open. */

#include "hca.h"

#define SIM5_LONGEST_LIST	SZ_16M
#define SIM5_MTT_FLAGS		0xff
/* In the place of the first key of a list */
#define SIM5_REPEATS		0x400

/* A list whose pieces come again and again, each time further on in their keys */
struct sim5_repetition {
	__be32 size, mark, count;
	__be16 reserved, pieces;
	struct {
		__be16 stride, size;
		__be32 key;
		__be64 address;
	} piece[];
};

static struct sim5_key *to_key(struct sim5_object *object)
{
	return container_of(object, struct sim5_key, object);
}

static void sim5_release_key(struct sim5_object *object)
{
	kvfree(to_key(object)->list);
}

const struct sim5_kind sim5_keys = {
	"memory key", SIM5_KEY, 16, BIT(SIM5_LOG_OBJECTS) - 1, sizeof(struct sim5_key),
	sim5_release_key
};

static u8 sim5_mode_of(const u32 *mkc)
{
	return MLX5_GET(mkc, mkc, access_mode_4_2) << 2 | MLX5_GET(mkc, mkc, access_mode_1_0);
}

u8 sim5_create_key(struct sim5_command *command)
{
	u64 given = MLX5_GET(create_mkey_in, command->in, translations_octword_actual_size) * 16ULL;
	const void *list = MLX5_ADDR_OF(create_mkey_in, command->in, klm_pas_mtt);
	struct sim5_key *key = to_key(command->object);
	u32 *mkc = key->context;
	u64 size;

	memcpy(mkc, MLX5_ADDR_OF(create_mkey_in, command->in, memory_key_mkey_entry),
	       sizeof(key->context));
	if (!sim5_use(&key->object, SIM5_PD, MLX5_GET(mkc, mkc, pd)))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	if (MLX5_GET(mkc, mkc, bsf_en) || MLX5_GET(create_mkey_in, command->in, mkey_umem_valid))
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	switch (sim5_mode_of(mkc)) {
	case MLX5_MKC_ACCESS_MODE_PA:
	case MLX5_MKC_ACCESS_MODE_MEMIC:
		return MLX5_CMD_STAT_OK;
	case MLX5_MKC_ACCESS_MODE_MTT:
	case MLX5_MKC_ACCESS_MODE_KLMS:
		break;
	default:
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}

	/* A UMR writes whole blocks of 64 bytes. */
	size = ALIGN(MLX5_GET(mkc, mkc, translations_octword_size) * 16ULL, 64);
	if (size > SIM5_LONGEST_LIST)
		return MLX5_CMD_STAT_LIM_ERR;
	if (given > size)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	if (list + given > command->in + command->in_size)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;

	key->list = kvzalloc(size, GFP_KERNEL);
	if (!key->list)
		return MLX5_CMD_STAT_NO_RES_ERR;
	key->list_size = size;
	memcpy(key->list, list, given);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_key(struct sim5_command *command)
{
	struct sim5_key *key = to_key(command->object);

	memcpy(MLX5_ADDR_OF(query_mkey_out, command->out, memory_key_mkey_entry), key->context,
	       sizeof(key->context));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_special_keys(struct sim5_command *command)
{
	MLX5_SET(query_special_contexts_out, command->out, dump_fill_mkey, SIM5_NULL_KEY);
	MLX5_SET(query_special_contexts_out, command->out, null_mkey, SIM5_NULL_KEY);
	return MLX5_CMD_STAT_OK;
}

/* NULL unless the key is of the asker's PD, and is bound to no other QP. */
static struct sim5_key *sim5_key_for(struct sim5_access access, u32 value)
{
	struct sim5_key *key = sim5_find(access.hca, SIM5_KEY, mlx5_mkey_to_idx(value));
	u32 qpn = key ? MLX5_GET(mkc, key->context, qpn) : 0;

	if (!key || MLX5_GET(mkc, key->context, mkey_7_0) != mlx5_mkey_variant(value) ||
	    MLX5_GET(mkc, key->context, pd) != access.pd || (qpn != SIM5_MASK && qpn != access.qpn))
		return NULL;
	return key;
}

static bool sim5_reach_pages(const struct sim5_key *key, u64 offset, void *data, u32 size,
			     bool writes)
{
	u8 shift = MLX5_GET(mkc, key->context, log_page_size);
	u64 mask = BIT_ULL(shift) - 1;
	const __be64 *pages = key->list;

	offset += MLX5_GET64(mkc, key->context, start_addr) & mask;
	while (size) {
		u32 part = min_t(u64, size, mask + 1 - (offset & mask));

		if (offset >> shift >= key->list_size / sizeof(*pages) ||
		    !sim5_transfer((be64_to_cpu(pages[offset >> shift]) & ~SIM5_MTT_FLAGS) +
				   (offset & mask), data, part, writes))
			return false;
		offset += part;
		data += part;
		size -= part;
	}
	return true;
}

static bool sim5_reach_repeated(struct sim5_access access, const struct sim5_key *key, u64 offset,
				void *data, u32 size)
{
	const struct sim5_repetition *list = key->list;
	u32 pieces = be16_to_cpu(list->pieces), whole = 0, i;
	u64 round;

	if (struct_size(list, piece, pieces) > key->list_size)
		return false;
	for (i = 0; i < pieces; i++)
		whole += be16_to_cpu(list->piece[i].size);
	if (!whole)
		return false;

	for (round = offset / whole, offset %= whole, i = 0; size; round += !(++i % pieces)) {
		typeof(list->piece[0]) piece = list->piece[i % pieces];
		u32 skipped = min_t(u64, offset, be16_to_cpu(piece.size));
		u32 part = min(size, be16_to_cpu(piece.size) - skipped);
		u64 address = be64_to_cpu(piece.address) + round * be16_to_cpu(piece.stride);

		if (round >= be32_to_cpu(list->count) ||
		    (part && !sim5_reach(access, be32_to_cpu(piece.key), address + skipped, data, part)))
			return false;
		offset -= skipped;
		data += part;
		size -= part;
	}
	return true;
}

/* The rights are those of the first key. The others need only let the adapter in. */
static bool sim5_reach_keys(struct sim5_access access, const struct sim5_key *key, u64 offset,
			    void *data, u32 size)
{
	const struct mlx5_wqe_data_seg *list = key->list;

	BUILD_BUG_ON(sizeof(struct mlx5_klm) != sizeof(*list));

	access.right = access.writes ? MLX5_PERM_LOCAL_WRITE : MLX5_PERM_LOCAL_READ;
	if (access.depth++ == SIM5_INDIRECTIONS || !key->list_size)
		return false;
	if (be32_to_cpu(list->lkey) == SIM5_REPEATS)
		return sim5_reach_repeated(access, key, offset, data, size);
	return !sim5_reach_list(access, list, key->list_size / sizeof(*list), offset, data, size);
}

/* Returns whether the key allows it. Without @data, only the key itself is asked. */
bool sim5_reach(struct sim5_access access, u32 value, u64 address, void *data, u32 size)
{
	const struct sim5_key *key = sim5_key_for(access, value);
	u64 start, length, offset;
	u8 mode;

	if (value == SIM5_NULL_KEY && access.right <= MLX5_PERM_LOCAL_WRITE) {
		if (data && !access.writes)
			memset(data, 0, size);
		return true;
	}
	if (!key || MLX5_GET(mkc, key->context, free) ||
	    !(((const struct mlx5_mkey_seg *)key->context)->flags & access.right))
		return false;

	mode = sim5_mode_of(key->context);
	start = MLX5_GET64(mkc, key->context, start_addr);
	length = MLX5_GET(mkc, key->context, length64) ? U64_MAX : MLX5_GET64(mkc, key->context, len);
	offset = mode == MLX5_MKC_ACCESS_MODE_MEMIC ? address : address - start;
	if (offset > length || size > length - offset)
		return false;
	if (!data)
		return true;

	switch (mode) {
	case MLX5_MKC_ACCESS_MODE_PA:
		return sim5_transfer(address, data, size, access.writes);
	case MLX5_MKC_ACCESS_MODE_MEMIC:
		return sim5_transfer_memic(access.hca, start + offset, data, size, access.writes);
	case MLX5_MKC_ACCESS_MODE_MTT:
		return sim5_reach_pages(key, offset, data, size, access.writes);
	default:
		return sim5_reach_keys(access, key, offset, data, size);
	}
}

/* Returns the syndrome of a completion. */
u8 sim5_reach_list(struct sim5_access access, const struct mlx5_wqe_data_seg *segments,
		   unsigned int count, u64 offset, void *data, u32 size)
{
	for (; size && count; segments++, count--) {
		u32 length = sim5_segment_size(segments);
		u32 part;

		if (offset >= length) {
			offset -= length;
			continue;
		}

		part = min_t(u32, size, length - offset);
		if (!sim5_reach(access, be32_to_cpu(segments->lkey),
				be64_to_cpu(segments->addr) + offset, data, part))
			return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
		offset = 0;
		data += part;
		size -= part;
	}
	return size ? MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR : 0;
}

/* At a peer's request */
bool sim5_invalidate(struct sim5_access access, u32 value)
{
	struct sim5_key *key = sim5_key_for(access, value);

	if (!key || !MLX5_GET(mkc, key->context, en_rinval))
		return false;

	MLX5_SET(mkc, key->context, free, 1);
	return true;
}
