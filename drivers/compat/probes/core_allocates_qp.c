// SPDX-License-Identifier: GPL-2.0
#include <rdma/ib_verbs.h>

static_assert(offsetof(struct ib_device_ops, size_ib_qp));
