// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

const void *setup = hrtimer_setup;
