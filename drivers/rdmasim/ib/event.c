// SPDX-License-Identifier: GPL-2.0
/* The asynchronous events of an adapter, on demand. */

#include "event.h"

void simib_tell_qp(struct ib_qp *qp, enum ib_event_type type)
{
	struct ib_event event = { .device = qp->device, .element.qp = qp, .event = type };

	if (qp->event_handler)
		qp->event_handler(&event, qp->qp_context);
}

static void simib_tell_cq(struct ib_cq *cq)
{
	struct ib_event event = {
		.device = cq->device,
		.element.cq = cq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (cq->event_handler)
		cq->event_handler(&event, cq->cq_context);
}

/* The CQ of @qp that "rdma res show cq" calls @number, or NULL. */
static struct ib_cq *simib_cq_of(struct rxe_qp *qp, u32 number)
{
	if (qp->scq && qp->scq->ibcq.res.id == number)
		return &qp->scq->ibcq;
	return qp->rcq && qp->rcq->ibcq.res.id == number ? &qp->rcq->ibcq : NULL;
}

/* Returns whether the error, of the object @number or of the whole adapter, fails @qp. */
static bool simib_fail_qp(struct rxe_qp *qp, enum ib_event_type type, u32 number, bool first)
{
	struct ib_cq *cq = type == IB_EVENT_CQ_ERR ? simib_cq_of(qp, number) : NULL;

	/* The core makes QP0 and QP1 only once, and could not recover from this. */
	if (qp->ibqp.qp_type == IB_QPT_SMI || qp->ibqp.qp_type == IB_QPT_GSI || !qp->valid ||
	    (type == IB_EVENT_CQ_ERR && !cq) ||
	    (type == IB_EVENT_QP_FATAL && qp->ibqp.qp_num != number))
		return false;

	rxe_qp_error(qp);

	/* As from an interrupt */
	local_bh_disable();
	if (cq && first)
		simib_tell_cq(cq);
	if (type != IB_EVENT_DEVICE_FATAL)
		simib_tell_qp(&qp->ibqp, IB_EVENT_QP_FATAL);
	local_bh_enable();
	return true;
}

static unsigned int simib_fail_qps(struct ib_device *ibdev, enum ib_event_type type, u32 number)
{
	struct rxe_pool *pool = &to_rdev(ibdev)->qp_pool;
	unsigned int failed = 0;
	unsigned long index;
	struct rxe_qp *qp;
	void *entry;

	xa_for_each(&pool->xa, index, entry) {
		qp = rxe_pool_get_index(pool, index);
		if (!qp)
			continue;
		failed += simib_fail_qp(qp, type, number, !failed);
		rxe_put(qp);
	}
	return failed;
}

void simib_tell(struct simib_node *node, enum ib_event_type type)
{
	struct ib_event event = { .device = node->adapter, .element.port_num = 1, .event = type };

	if (ib_device_try_get(event.device)) {
		ib_dispatch_event(&event);
		ib_device_put(event.device);
	}
}

int simib_raise(struct simib_node *node, enum ib_event_type type, u32 number)
{
	struct ib_device *ibdev;
	int ret = 0;

	spin_lock_bh(&simib_lock);
	ibdev = node->adapter && ib_device_try_get(node->adapter) ? node->adapter : NULL;
	spin_unlock_bh(&simib_lock);
	if (!ibdev)
		return -ENODEV;

	if (type == IB_EVENT_DEVICE_FATAL) {
		simib_set_dead(simib_end_port(node), true);
		simib_fail_qps(ibdev, type, 0);
		spin_lock_bh(&simib_lock);
		simib_event(node, type);
		spin_unlock_bh(&simib_lock);
	} else if (!simib_fail_qps(ibdev, type, number)) {
		ret = -ENOENT;
	}
	ib_device_put(ibdev);
	return ret;
}
