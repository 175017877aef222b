// SPDX-License-Identifier: GPL-2.0
#include "rxe.h"

int (*add)(struct rxe_dev *rxe, unsigned int mtu, const char *name,
	   struct net_device *netdev) = rxe_add;
