// SPDX-License-Identifier: GPL-2.0
/* The life of the function, from ENABLE_HCA to DISABLE_HCA, and the pages that it borrows. */

#include "qp.h"

/* It keeps nothing in them, and asks for them so that the driver's way of lending is used. */
#define SIM5_BOOT_PAGES		2
#define SIM5_INIT_PAGES		6
#define SIM5_ISSI		1
#define SIM5_MELLANOX_OUI	0x0002c9
#define SIM5_BOARD		"RDMALAB_MODEL"

static unsigned int sim5_page_count(struct sim5_hca *hca)
{
	unsigned int count = 0;
	unsigned long pfn;
	void *entry;

	xa_for_each(&hca->pages, pfn, entry)
		count++;
	return count;
}

static void sim5_forget_objects(struct sim5_hca *hca, bool leaked)
{
	sim5_detach_all(hca);
	sim5_destroy_all(hca, leaked && !hca->excused);
	bitmap_zero(hca->function.pending, SIM5_VECTORS);
}

/* As a reset does, without blame for the driver */
void sim5_forget(struct sim5_hca *hca, enum sim5_phase phase)
{
	sim5_forget_objects(hca, false);
	xa_destroy(&hca->pages);
	hca->excused = false;
	WRITE_ONCE(hca->doomed, 0);
	sim5_say_active(hca, false);
	hca->phase = phase;
}

u8 sim5_enable(struct sim5_command *command)
{
	sim5_forget(command->hca, SIM5_ENABLED);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_start(struct sim5_command *command)
{
	if (command->hca->phase != SIM5_ENABLED)
		return MLX5_CMD_STAT_BAD_SYS_STATE_ERR;
	if (sim5_page_count(command->hca) < SIM5_BOOT_PAGES + SIM5_INIT_PAGES)
		return MLX5_CMD_STAT_NO_RES_ERR;

	command->hca->phase = SIM5_RUNNING;
	return MLX5_CMD_STAT_OK;
}

u8 sim5_stop(struct sim5_command *command)
{
	sim5_forget_objects(command->hca, true);
	command->hca->phase = SIM5_ENABLED;
	return MLX5_CMD_STAT_OK;
}

u8 sim5_disable(struct sim5_command *command)
{
	struct sim5_hca *hca = command->hca;

	sim5_forget_objects(hca, true);
	if (!xa_empty(&hca->pages) && !hca->excused)
		pr_err("rdmasim_mlx5: leak of a page, made by MANAGE_PAGES: %u on %s\n",
		       sim5_page_count(hca), hca->name);
	sim5_forget(hca, SIM5_DISABLED);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_issi(struct sim5_command *command)
{
	MLX5_SET(query_issi_out, command->out, current_issi, SIM5_ISSI);
	MLX5_SET(query_issi_out, command->out, supported_issi_dw0, BIT(SIM5_ISSI));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_set_issi(struct sim5_command *command)
{
	return MLX5_GET(set_issi_in, command->in, current_issi) == SIM5_ISSI ?
	       MLX5_CMD_STAT_OK : MLX5_CMD_STAT_BAD_PARAM_ERR;
}

u8 sim5_query_adapter(struct sim5_command *command)
{
	void *out = MLX5_ADDR_OF(query_adapter_out, command->out, query_adapter_struct);

	MLX5_SET(query_adapter_param_block, out, ieee_vendor_id, SIM5_MELLANOX_OUI);
	memcpy(MLX5_ADDR_OF(query_adapter_param_block, out, vsd_contd_psid), SIM5_BOARD,
	       sizeof(SIM5_BOARD));
	return MLX5_CMD_STAT_OK;
}

u8 sim5_query_pages(struct sim5_command *command)
{
	u16 stage = command->modifier;

	MLX5_SET(query_pages_out, command->out, num_pages,
		 stage == MLX5_QUERY_PAGES_IN_OP_MOD_BOOT_PAGES ? SIM5_BOOT_PAGES :
		 stage == MLX5_QUERY_PAGES_IN_OP_MOD_INIT_PAGES ? SIM5_INIT_PAGES : 0);
	return MLX5_CMD_STAT_OK;
}

static u8 sim5_borrow(struct sim5_command *command, u32 count)
{
	const __be64 *pages = MLX5_ADDR_OF(manage_pages_in, command->in, pas);

	if ((void *)(pages + count) > command->in + command->in_size)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;

	for (; count--; pages++) {
		if (!sim5_host(be64_to_cpup(pages), true) ||
		    xa_insert(&command->hca->pages, PHYS_PFN(be64_to_cpup(pages)), xa_mk_value(0),
			      GFP_KERNEL))
			return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

static u8 sim5_return(struct sim5_command *command, u32 most)
{
	__be64 *pages = MLX5_ADDR_OF(manage_pages_out, command->out, pas);
	unsigned long pfn;
	u32 count = 0;
	void *entry;

	xa_for_each(&command->hca->pages, pfn, entry) {
		if (count == most || (void *)(pages + count + 1) > command->out + command->out_size)
			break;
		pages[count++] = cpu_to_be64(PFN_PHYS(pfn));
		xa_erase(&command->hca->pages, pfn);
	}
	MLX5_SET(manage_pages_out, command->out, output_num_entries, count);
	return MLX5_CMD_STAT_OK;
}

u8 sim5_manage_pages(struct sim5_command *command)
{
	u32 count = MLX5_GET(manage_pages_in, command->in, input_num_entries);

	if (command->modifier == MLX5_MANAGE_PAGES_IN_OP_MOD_ALLOCATION_SUCCESS)
		return sim5_borrow(command, count);
	if (command->modifier == MLX5_MANAGE_PAGES_IN_OP_MOD_HCA_RETURN_PAGES)
		return sim5_return(command, count);
	return MLX5_CMD_STAT_OK;
}
