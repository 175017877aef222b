/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RXE_RAW_H
#define RXE_RAW_H

#include <rdma/ib_verbs.h>

void rxe_set_raw_ops(struct ib_device *dev);

#endif /* RXE_RAW_H */
