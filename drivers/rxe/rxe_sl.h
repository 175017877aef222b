/* SPDX-License-Identifier: GPL-2.0 */
/* The service level as the priority of a VLAN tag. */
#ifndef RXE_SL_H
#define RXE_SL_H

#include <linux/if_vlan.h>

#include "rxe.h"

#define RXE_SL_PRIORITY_MASK	7

void __rxe_sl_mark(struct rxe_pkt_info *pkt, struct sk_buff *skb);

/* Makes the VLAN, if @skb leaves by one, tag it with the packet's SL. */
static inline void rxe_sl_mark(struct rxe_pkt_info *pkt, struct sk_buff *skb)
{
	if (is_vlan_dev(skb->dev))
		__rxe_sl_mark(pkt, skb);
}

/* Gives a datagram's completion the priority that the VLAN's ingress map gave it. */
static inline void rxe_sl_complete(struct rxe_qp *qp, struct rxe_pkt_info *pkt,
				   struct rxe_cqe *cqe)
{
	struct sk_buff *skb;

	if (cqe->ibwc.status != IB_WC_SUCCESS || !(pkt->mask & RXE_DETH_MASK))
		return;

	/* The CM would answer on this SL, though neither end has asked for one. */
	if (qp_type(qp) == IB_QPT_GSI)
		return;

	skb = PKT_TO_SKB(pkt);
	if (!is_vlan_dev(skb->dev))
		return;

	if (qp->rcq->is_user)
		cqe->uibwc.sl = skb->priority & RXE_SL_PRIORITY_MASK;
	else
		cqe->ibwc.sl = skb->priority & RXE_SL_PRIORITY_MASK;
}

#endif /* RXE_SL_H */
