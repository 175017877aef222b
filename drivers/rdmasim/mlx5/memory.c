// SPDX-License-Identifier: GPL-2.0
/* DMA. No IOMMU serves the model's bus, so an address on it is a physical one. */

#include <linux/io.h>
#include <linux/mm.h>

#include "hca.h"

/* Good to the end of its page. NULL for what no allocator hands out, such as the kernel's text. */
void *sim5_host(u64 address, bool writes)
{
	unsigned long pfn = PHYS_PFN(address);
	struct page *page;

	if (!pfn_valid(pfn))
		return NULL;

	page = pfn_to_page(pfn);
	if (PageReserved(page) && !PageSlab(page) && (writes || !is_zero_pfn(pfn)))
		return NULL;
	return phys_to_virt(address);
}

/* KASAN sees this copy, and so reports DMA to memory that has been freed. */
bool sim5_transfer(u64 address, void *data, size_t size, bool writes)
{
	while (size) {
		size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(address));
		void *host = sim5_host(address, writes);

		if (!host)
			return false;

		memcpy(writes ? host : data, writes ? data : host, part);
		address += part;
		data += part;
		size -= part;
	}
	return true;
}

static u64 sim5_buffer_address(const struct sim5_buffer *buffer, u64 offset)
{
	return buffer->pages[offset >> buffer->shift] + (offset & (BIT_ULL(buffer->shift) - 1));
}

/* @pages ends the input of @command. @page_offset counts in 64ths of a page. */
u8 sim5_buffer_take(struct sim5_buffer *buffer, const struct sim5_command *command,
		    const __be64 *pages, u8 log_page_size, u32 page_offset, u64 size)
{
	u64 count, end, i;

	if (log_page_size + MLX5_ADAPTER_PAGE_SHIFT > MLX5_MAX_PAGE_SHIFT)
		return MLX5_CMD_STAT_BAD_PARAM_ERR;

	buffer->shift = log_page_size + MLX5_ADAPTER_PAGE_SHIFT;
	buffer->offset = page_offset << (buffer->shift - 6);
	end = buffer->offset + size;
	count = DIV_ROUND_UP(end, BIT_ULL(buffer->shift));
	if (!size)
		return MLX5_CMD_STAT_OK;
	if ((void *)(pages + count) > command->in + command->in_size)
		return MLX5_CMD_STAT_BAD_INP_LEN_ERR;

	buffer->pages = kvmalloc_array(count, sizeof(*buffer->pages), GFP_KERNEL);
	if (!buffer->pages)
		return MLX5_CMD_STAT_NO_RES_ERR;

	for (i = 0; i < count; i++)
		buffer->pages[i] = be64_to_cpu(pages[i]) & PAGE_MASK;
	for (i = buffer->offset & PAGE_MASK; i < end; i += PAGE_SIZE) {
		if (!sim5_host(sim5_buffer_address(buffer, i), false))
			return MLX5_CMD_STAT_BAD_PARAM_ERR;
	}
	return MLX5_CMD_STAT_OK;
}

/* Good to the next multiple of 64 bytes */
void *sim5_buffer_at(const struct sim5_buffer *buffer, u32 offset)
{
	return phys_to_virt(sim5_buffer_address(buffer, (u64)buffer->offset + offset));
}

void sim5_buffer_release(struct sim5_buffer *buffer)
{
	kvfree(buffer->pages);
	buffer->pages = NULL;
}
