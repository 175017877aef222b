/* SPDX-License-Identifier: GPL-2.0 */
/* The way of a packet from the port to rxe's transport. */
#ifndef _SIMIB_RECEIVE_H
#define _SIMIB_RECEIVE_H

#include "adapter.h"

/* rxe reads a netdev's address, and asks of every packet's whether it is a VLAN. */
extern struct net_device *simib_netdev;

void simib_receive(struct ib_device *ibdev, struct sk_buff *skb);
int simib_complete_receive(struct rxe_qp *qp, struct rxe_cq *cq, struct rxe_cqe *cqe,
			   int solicited);

#endif /* _SIMIB_RECEIVE_H */
