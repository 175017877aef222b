// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_cm.h>

static_assert(__same_type(rdma_set_service_level(NULL, 0), int));
