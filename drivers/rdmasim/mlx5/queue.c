// SPDX-License-Identifier: GPL-2.0
/*
 * The command queue, and the rest of the initialization segment.
 *
 * The doorbell is a word of RAM, in which one store would hide another. So the
 * queue has two slots, of which the driver keeps one for lending pages.
 */

#include "hca.h"

#define SIM5_SLOTS		2
#define SIM5_GEOMETRY		(ilog2(SIM5_SLOTS) << 4 | ilog2(sizeof(struct mlx5_cmd_layout)))
#define SIM5_INTERFACE_DISABLED	BIT(8)
#define SIM5_FIRMWARE		(35 << 16 | 16)
#define SIM5_COMMAND_REVISION	5
#define SIM5_INTERNAL_ERROR	0x1
#define SIM5_LARGEST_COMMAND	SZ_32M
/* A command that times out is answered so much too late. The driver gives it 5 s of grace. */
#define SIM5_LATE_MS		8000

/* Why a command was not delivered */
#define SIM5_BAD_IN_POINTER	0x5
#define SIM5_BAD_OUT_POINTER	0x4
#define SIM5_DELIVERY_FAILED	0x6

static void sim5_lose_queue(struct sim5_hca *hca)
{
	sim5_forget(hca, SIM5_DISABLED);
	hca->queue = NULL;
	hca->late_slots = 0;
}

void sim5_power_on(struct sim5_hca *hca)
{
	struct mlx5_init_seg __iomem *registers = hca->registers;

	sim5_lose_queue(hca);
	hca->tick = jiffies;
	memset_io(registers, 0, SIM5_UARS);
	iowrite32be(SIM5_FIRMWARE, &registers->fw_rev);
	iowrite32be(SIM5_COMMAND_REVISION << 16, &registers->cmdif_rev_fw_sub);
	iowrite32be(SIM5_GEOMETRY, &registers->cmdq_addr_l_sz);
	iowrite32be(SIM5_COMMAND_MS, &registers->cmd_exec_to);
	iowrite32be(SIM5_COMMAND_MS, &registers->cmd_q_init_to);
}

/* The driver's poll of its health finds this, and then it starts the adapter afresh. */
void sim5_fail(struct sim5_hca *hca)
{
	sim5_lose_queue(hca);
	iowrite8(SIM5_INTERNAL_ERROR, &hca->registers->health.synd);
	iowrite32be(SIM5_GEOMETRY | SIM5_INTERFACE_DISABLED, &hca->registers->cmdq_addr_l_sz);
}

/* The driver writes the address over the geometry, which its next probe reads again. */
static void sim5_find_queue(struct sim5_hca *hca)
{
	struct mlx5_init_seg __iomem *registers = hca->registers;
	u32 low = ioread32be(&registers->cmdq_addr_l_sz);

	if (offset_in_page(low))
		return;

	sim5_lose_queue(hca);
	hca->queue = sim5_host((u64)ioread32be(&registers->cmdq_addr_h) << 32 | low, true);
	iowrite32be(SIM5_GEOMETRY, &registers->cmdq_addr_l_sz);
	iowrite8(0, &registers->health.synd);
}

/* The slots that have a new command */
u32 sim5_rung(struct sim5_hca *hca)
{
	u32 slots = ioread32be(&hca->registers->cmd_dbell);

	if (slots)
		iowrite32be(0, &hca->registers->cmd_dbell);
	/* Whatever a driver has left behind, it ends DMA when it lets go of the function. */
	if (hca->queue && !(READ_ONCE(hca->function.config[PCI_COMMAND]) & PCI_COMMAND_MASTER))
		sim5_lose_queue(hca);
	sim5_find_queue(hca);
	return hca->queue ? slots % BIT(SIM5_SLOTS) : 0;
}

/* A message starts in its slot, and goes on in a chain of blocks. */
static bool sim5_copy_message(void *start, __be64 chain, void *message, u32 size, bool writes)
{
	u32 part = min_t(u32, size, sizeof_field(struct mlx5_cmd_layout, in));
	struct mlx5_cmd_prot_block *block;

	for (;;) {
		memcpy(writes ? start : message, writes ? message : start, part);
		message += part;
		size -= part;
		if (!size)
			return true;

		block = sim5_host(be64_to_cpu(chain), writes);
		if (!block || offset_in_page(block) > PAGE_SIZE - sizeof(*block))
			return false;
		start = block->data;
		chain = block->next;
		part = min_t(u32, size, sizeof(block->data));
	}
}

static void sim5_hand_back(struct sim5_hca *hca, unsigned int slot, u8 delivery, bool announces)
{
	struct mlx5_eqe event = { .type = MLX5_EVENT_TYPE_CMD };

	/* The owner's bit hands the answer over. */
	dma_wmb();
	WRITE_ONCE(hca->queue[slot].status_own, delivery << 1 | CMD_OWNER_SW);
	event.data.cmd.vector = cpu_to_be32(BIT(slot));
	if (announces)
		sim5_announce(hca, &event);
}

/* Returns the status of the delivery, or -1 if the command is to time out. */
static int sim5_pass_on(struct sim5_command *command, struct mlx5_cmd_layout *slot)
{
	enum sim5_fault fault;
	u8 status;

	if (!command->in || !command->out)
		return SIM5_DELIVERY_FAILED;
	if (!sim5_copy_message(slot->in, slot->in_ptr, command->in, command->in_size, false))
		return SIM5_BAD_IN_POINTER;

	command->opcode = MLX5_GET(nop_in, command->in, opcode);
	command->modifier = MLX5_GET(nop_in, command->in, op_mod);
	fault = sim5_fault_of(command->hca, command->opcode);
	if (fault && sim5_gives_back(command->in))
		command->hca->excused = true;
	if (fault == SIM5_TIMES_OUT)
		return -1;

	status = fault ? MLX5_CMD_STAT_INT_ERR : sim5_execute(command);
	MLX5_SET(nop_out, command->out, status, status);
	return sim5_copy_message(slot->out, slot->out_ptr, command->out, command->out_size, true) ?
	       0 : SIM5_BAD_OUT_POINTER;
}

static void *sim5_room_for(u32 size)
{
	if (size > SIM5_LARGEST_COMMAND)
		return NULL;
	return kvzalloc(max_t(u32, size, SIM5_LARGEST_LAYOUT), GFP_KERNEL);
}

static void sim5_answer_one(struct sim5_hca *hca, unsigned int index)
{
	/* The driver polls for the answer to the command that makes the EQ for answers. */
	bool announces = sim5_hears(hca, MLX5_EVENT_TYPE_CMD);
	struct mlx5_cmd_layout *slot = &hca->queue[index];
	struct sim5_command command = {
		.hca = hca,
		.in_size = be32_to_cpu(slot->inlen),
		.out_size = be32_to_cpu(slot->outlen),
	};
	int delivery;

	command.in = sim5_room_for(command.in_size);
	command.out = sim5_room_for(command.out_size);
	delivery = sim5_pass_on(&command, slot);
	if (delivery >= 0) {
		sim5_hand_back(hca, index, delivery, announces);
	} else {
		hca->late_slots |= BIT(index);
		hca->late_until = jiffies + msecs_to_jiffies(SIM5_COMMAND_MS + SIM5_LATE_MS);
	}
	kvfree(command.in);
	kvfree(command.out);
}

/* A slot is lost to the driver until its command is answered, however late. */
void sim5_answer(struct sim5_hca *hca, u32 slots)
{
	unsigned int i;

	for (i = 0; i < SIM5_SLOTS; i++) {
		if (slots & BIT(i)) {
			hca->late_slots &= ~BIT(i);
			sim5_answer_one(hca, i);
		} else if (hca->late_slots & BIT(i) && time_after(jiffies, hca->late_until)) {
			hca->late_slots &= ~BIT(i);
			sim5_hand_back(hca, i, SIM5_DELIVERY_FAILED, true);
		}
	}
}
