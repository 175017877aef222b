/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _RDMA_IB_ANY_PORT_H
#define _RDMA_IB_ANY_PORT_H

#include <rdma/ib_verbs.h>

/**
 * rdma_any_port() - Whether some port of a device has a capability
 * @device: the device
 * @cap: a predicate of a device and a port, such as rdma_cap_ib_cm()
 *
 * Made for the is_supported() method of &struct ib_client. It is a macro
 * because the type of a port number differs between kernels.
 */
#define rdma_any_port(device, cap)					\
({									\
	struct ib_device *__dev = (device);				\
	bool __found = false;						\
	unsigned int __port;						\
									\
	rdma_for_each_port(__dev, __port) {				\
		__found = cap(__dev, __port);				\
		if (__found)						\
			break;						\
	}								\
	__found;							\
})

#endif /* _RDMA_IB_ANY_PORT_H */
