// SPDX-License-Identifier: GPL-2.0
/* The version that was posted to linux-rdma. */
#include <rdma/rdma_cm.h>

static_assert(__same_type(rdma_set_service_level(NULL, 0), void));
