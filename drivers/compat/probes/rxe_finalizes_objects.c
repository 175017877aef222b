// SPDX-License-Identifier: GPL-2.0
/* From Linux 6.0, rxe's pools and tasks are as the InfiniBand fabric needs them. */
#include "rxe.h"

const void *finalize = __rxe_finalize;
