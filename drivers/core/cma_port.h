/* SPDX-License-Identifier: GPL-2.0 */
/* Which connection manager serves an identifier, on a device of mixed ports. */
#ifndef _CMA_PORT_H
#define _CMA_PORT_H

#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

static inline bool cma_port_has_cm(struct ib_device *device, unsigned int port)
{
	return rdma_cap_ib_cm(device, port) || rdma_cap_iw_cm(device, port);
}

/* The port that stands for the whole device, as for a wildcard listener. */
static inline unsigned int cma_first_port(struct ib_device *device)
{
	unsigned int port;

	rdma_for_each_port(device, port) {
		if (cma_port_has_cm(device, port))
			return port;
	}
	return rdma_start_port(device);
}

/* The port whose protocol says which kind of CM id @id has. */
static inline unsigned int cma_id_port(const struct rdma_cm_id *id)
{
	if (id->port_num && cma_port_has_cm(id->device, id->port_num))
		return id->port_num;
	return cma_first_port(id->device);
}

#endif /* _CMA_PORT_H */
