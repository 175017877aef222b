// SPDX-License-Identifier: GPL-2.0
/*
 * How the fabric holds a QP back. A packet counts against its sender until it
 * is freed or orphaned, and rxe's tasks stop while too many do.
 *
 * A packet has no reference to its QP. It can lie in a deadlocked lane for
 * ever, and that must not keep anyone from destroying the QP.
 */

#include "window.h"
#include "compat.h"

#define SIMIB_WINDOW		RXE_INFLIGHT_SKBS_PER_QP_HIGH
#define SIMIB_WINDOW_REOPENS	(SIMIB_WINDOW / 2)

static void simib_release(struct sk_buff *skb, bool request)
{
	const struct simib_node *node = skb_shinfo(skb)->destructor_arg;
	struct ib_device *ibdev;
	struct rxe_qp *qp;

	rcu_read_lock();
	ibdev = READ_ONCE(node->adapter);
	if (ibdev && !ib_device_try_get(ibdev))
		ibdev = NULL;
	rcu_read_unlock();
	if (!ibdev)
		return;

	qp = rxe_pool_get_index(&to_rdev(ibdev)->qp_pool, skb->mark);
	if (qp) {
		if (atomic_dec_return(request ? &qp->skb_out : &to_simib_qp(qp)->responses) ==
		    SIMIB_WINDOW_REOPENS)
			compat_rxe_wake(request ? compat_rxe_requester(qp) : compat_rxe_responder(qp));
		rxe_put(qp);
	}
	ib_device_put(ibdev);
}

static void simib_release_request(struct sk_buff *skb)
{
	simib_release(skb, true);
}

static void simib_release_response(struct sk_buff *skb)
{
	simib_release(skb, false);
}

static bool simib_responses_back_up(struct rxe_qp *qp)
{
	return atomic_read(&to_simib_qp(qp)->responses) > SIMIB_WINDOW;
}

/* Returns false if @skb is to be dropped, because its QP is going away and cannot wait. */
bool simib_charge(struct rxe_qp *qp, const struct rxe_pkt_info *pkt, struct sk_buff *skb)
{
	bool request = pkt->mask & RXE_REQ_MASK;

	/* Where links take no time, ACKs are all that an RC QP needs. */
	if (qp->ibqp.qp_type == IB_QPT_RC && !READ_ONCE(simib_ack_slack))
		return true;
	if (READ_ONCE(to_simib_qp(qp)->closing) && simib_responses_back_up(qp))
		return false;

	atomic_inc(request ? &qp->skb_out : &to_simib_qp(qp)->responses);
	skb->mark = qp->elem.index;
	skb_shinfo(skb)->destructor_arg = to_simib_qp(qp)->node;
	skb->destructor = request ? simib_release_request : simib_release_response;
	return true;
}

/* rxe limits only its requester, and would answer a READ of any size at once. */
struct sk_buff *simib_next_request(struct rxe_qp *qp)
{
	if (simib_responses_back_up(qp) && !READ_ONCE(to_simib_qp(qp)->closing))
		return NULL;
	return skb_peek(&qp->req_pkts);
}

/* The requests that wait for the responder have references to @qp. */
void simib_close_window(struct rxe_qp *qp)
{
	WRITE_ONCE(to_simib_qp(qp)->closing, true);
	if (!skb_queue_empty_lockless(&qp->req_pkts))
		compat_rxe_wake(compat_rxe_responder(qp));
}
