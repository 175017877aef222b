// SPDX-License-Identifier: GPL-2.0
#include "rxe.h"

static_assert(offsetof(struct rxe_qp, send_task));
