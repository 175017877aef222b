// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_cm.h>

static_assert(sizeof(&rdma_set_service_level));
