/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
#ifndef _UAPI_RDMA_CM_SL_H
#define _UAPI_RDMA_CM_SL_H

/*
 * The service level of a connection, as one byte from 0 to RDMA_CM_SL_MAX:
 *
 *	rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_SL, &sl, 1);
 *
 * The number is far from upstream's options, which count up from 0.
 */
#define RDMA_OPTION_ID_SL	128

#define RDMA_CM_SL_MAX		15

#endif /* _UAPI_RDMA_CM_SL_H */
