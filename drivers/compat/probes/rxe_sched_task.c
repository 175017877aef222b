// SPDX-License-Identifier: GPL-2.0
#include "rxe.h"

const void *schedule_task = rxe_sched_task;
