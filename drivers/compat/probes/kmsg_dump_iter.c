// SPDX-License-Identifier: GPL-2.0
#include <linux/kmsg_dump.h>

struct kmsg_dump_iter iter;
