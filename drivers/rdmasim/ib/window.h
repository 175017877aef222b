/* SPDX-License-Identifier: GPL-2.0 */
/* The packets that a QP may have in the fabric at a time. */
#ifndef _SIMIB_WINDOW_H
#define _SIMIB_WINDOW_H

#include "rxe/rxe.h"

#include "fabric.h"

struct simib_qp {
	struct rxe_qp rxe;
	struct simib_node *node;
	atomic_t responses;	/* as rxe's skb_out, which counts the requests */
	bool closing;
};

static inline struct simib_qp *to_simib_qp(struct rxe_qp *qp)
{
	return container_of(qp, struct simib_qp, rxe);
}

bool simib_charge(struct rxe_qp *qp, const struct rxe_pkt_info *pkt, struct sk_buff *skb);
struct sk_buff *simib_next_request(struct rxe_qp *qp);
void simib_close_window(struct rxe_qp *qp);

#endif /* _SIMIB_WINDOW_H */
