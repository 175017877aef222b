// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_cm.h>

const void *setter = rdma_set_service_level;
