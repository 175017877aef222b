/* SPDX-License-Identifier: GPL-2.0 */
/* Service levels by destination port, for consumers that never set one. */
#ifndef _CMA_SL_MAP_H
#define _CMA_SL_MAP_H

#include <rdma/rdma_cm.h>

#define CMA_SL_MAP_MAX_ENTRIES	64

ssize_t cma_sl_map_show(struct ib_device *device, u32 port, char *buf);
int cma_sl_map_store(struct ib_device *device, u32 port, const char *buf,
		     size_t count);
void cma_sl_map_apply(struct rdma_cm_id *id, __be16 dst_port);
void cma_sl_map_remove(struct ib_device *device);

#endif /* _CMA_SL_MAP_H */
