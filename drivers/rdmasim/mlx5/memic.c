// SPDX-License-Identifier: GPL-2.0
/* Device memory, which is the end of the BAR. The driver chooses the place of each piece. */

#include "hca.h"

struct sim5_piece {
	struct sim5_object object;
	u64 place;
	u32 size;
};

static const struct sim5_kind sim5_pieces = {
	"piece of device memory", SIM5_DEVICE_MEMORY, 1, U16_MAX, sizeof(struct sim5_piece)
};

/* One that has a byte of this range */
static struct sim5_piece *sim5_piece_in(struct sim5_hca *hca, u64 place, u32 size)
{
	struct sim5_piece *piece;
	unsigned long number;

	xa_for_each(&hca->objects[SIM5_DEVICE_MEMORY], number, piece) {
		if (place < piece->place + piece->size && piece->place < place + size)
			return piece;
	}
	return NULL;
}

u8 sim5_alloc_memic(struct sim5_command *command)
{
	u64 place = MLX5_GET64(alloc_memic_in, command->in, range_start_addr);
	u32 size = MLX5_GET(alloc_memic_in, command->in, memic_size);
	u8 alignment = MLX5_GET(alloc_memic_in, command->in, log_memic_addr_alignment);
	struct sim5_piece *piece;
	u8 status;

	if (!size || place < SIM5_MEMIC || place >= SIM5_BAR_SIZE || size > SIM5_BAR_SIZE - place)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;
	/* On this status the driver tries the next page. */
	if (!IS_ALIGNED(place, 64ULL << alignment) || sim5_piece_in(command->hca, place, size))
		return MLX5_CMD_STAT_NO_RES_ERR;

	status = sim5_make(command, &sim5_pieces);
	if (status)
		return status;

	piece = container_of(command->object, struct sim5_piece, object);
	piece->place = place;
	piece->size = size;
	memset_io(command->hca->memic + place - SIM5_MEMIC, 0, size);
	MLX5_SET64(alloc_memic_out, command->out, memic_start_addr, place);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_dealloc_memic(struct sim5_command *command)
{
	u64 place = MLX5_GET64(dealloc_memic_in, command->in, memic_start_addr);
	struct sim5_piece *piece = sim5_piece_in(command->hca, place, 1);

	if (!piece || piece->place != place ||
	    piece->size != MLX5_GET(dealloc_memic_in, command->in, memic_size))
		return MLX5_CMD_STAT_BAD_RES_ERR;
	return sim5_destroy(&piece->object);
}

bool sim5_transfer_memic(struct sim5_hca *hca, u64 place, void *data, u32 size, bool writes)
{
	struct sim5_piece *piece = sim5_piece_in(hca, place, 1);

	if (!piece || size > piece->place + piece->size - place)
		return false;

	if (writes)
		memcpy_toio(hca->memic + place - SIM5_MEMIC, data, size);
	else
		memcpy_fromio(data, hca->memic + place - SIM5_MEMIC, size);
	return true;
}
