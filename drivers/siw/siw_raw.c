// SPDX-License-Identifier: GPL-2.0
/*
 * Raw dumps of siw's QPs, CQs, MRs and SRQs.
 *
 * The resource tracker keeps the core's object allocated, but some kernels
 * destroy the driver's state first, so each fill checks for that itself.
 *
 * A dump must not touch a QP's state_lock: posting only tries that lock, and
 * fails with ENOTCONN if anyone is queued on it.
 */

#include <net/inet_sock.h>
#include <net/ipv6.h>
#include <rdma/raw_dump.h>

#include "siw.h"
#include "siw_raw.h"

/*
 * siw shares no indices with user space: a slot is in use while its flags have
 * SIW_WQE_VALID, and the kernel knows one end of the run of such slots. The
 * other end is found by bisection, since a CQ may have 300,000 slots.
 */
struct siw_raw_ring {
	const void *slots;
	u32 size;
	bool (*in_use)(const void *slots, u32 index);
};

static bool siw_sqe_in_use(const void *slots, u32 index)
{
	const struct siw_sqe *sqe = slots;

	return READ_ONCE(sqe[index].flags) & SIW_WQE_VALID;
}

static bool siw_rqe_in_use(const void *slots, u32 index)
{
	const struct siw_rqe *rqe = slots;

	return READ_ONCE(rqe[index].flags) & SIW_WQE_VALID;
}

static bool siw_cqe_in_use(const void *slots, u32 index)
{
	const struct siw_cqe *cqe = slots;

	return READ_ONCE(cqe[index].flags) & SIW_WQE_VALID;
}

/* How many slots in a row, from @start on, are in the state @in_use. */
static u32 siw_raw_run(const struct siw_raw_ring *ring, u32 start, bool in_use)
{
	u32 low = 0, high = ring->size;

	while (low < high) {
		u32 mid = low + (high - low) / 2;

		if (ring->in_use(ring->slots, (start + mid) % ring->size) == in_use)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

static void siw_raw_work_queue(struct rdma_raw_queue *rec, const void *slots,
			       u32 size, u32 get,
			       bool (*in_use)(const void *slots, u32 index))
{
	const struct siw_raw_ring ring = { slots, size, in_use };
	u32 count;

	if (!slots || !size)
		return;

	get %= size;
	count = siw_raw_run(&ring, get, true);
	rdma_raw_set_queue(rec, size, count, (get + count) % size, get);
}

static void siw_raw_queues(struct rdma_raw_siw_qp *rec, struct siw_qp *qp,
			   const struct siw_raw_link *link)
{
	const struct siw_qp_attrs *attrs = &qp->attrs;

	siw_raw_work_queue(&rec->qp.sq, qp->sendq, attrs->sq_size,
			   READ_ONCE(qp->sq_get), siw_sqe_in_use);
	siw_raw_work_queue(&rec->qp.rq, qp->recvq, attrs->rq_size,
			   READ_ONCE(qp->rq_get), siw_rqe_in_use);
	siw_raw_work_queue(&rec->orq, link->orq, link->orq_size,
			   READ_ONCE(qp->orq_get), siw_sqe_in_use);
	siw_raw_work_queue(&rec->irq, link->irq, link->irq_size,
			   READ_ONCE(qp->irq_get), siw_sqe_in_use);
}

static void siw_raw_config(struct rdma_raw_siw_qp *rec, struct siw_qp *qp)
{
	static const struct {
		u8 verbs;
		u8 own;
	} states[SIW_QP_STATE_COUNT] = {
		[SIW_QP_STATE_IDLE] = { IB_QPS_INIT, RDMA_RAW_SIW_IDLE },
		[SIW_QP_STATE_RTR] = { IB_QPS_RTR, RDMA_RAW_SIW_RTR },
		[SIW_QP_STATE_RTS] = { IB_QPS_RTS, RDMA_RAW_SIW_RTS },
		[SIW_QP_STATE_CLOSING] = { IB_QPS_SQD, RDMA_RAW_SIW_CLOSING },
		[SIW_QP_STATE_TERMINATE] = { IB_QPS_SQE, RDMA_RAW_SIW_TERMINATE },
		[SIW_QP_STATE_ERROR] = { IB_QPS_ERR, RDMA_RAW_SIW_ERROR },
	};
	const struct siw_qp_attrs *attrs = &qp->attrs;
	enum siw_qp_state state = READ_ONCE(attrs->state);
	u32 access = 0;

	if (attrs->flags & SIW_RDMA_READ_ENABLED)
		access |= IB_ACCESS_REMOTE_READ;
	if (attrs->flags & SIW_RDMA_WRITE_ENABLED)
		access |= IB_ACCESS_REMOTE_WRITE;
	if (attrs->flags & SIW_RDMA_BIND_ENABLED)
		access |= IB_ACCESS_MW_BIND;

	rec->qp.access = cpu_to_le32(access);
	rec->qp.state = states[state].verbs;
	rec->siw_state = states[state].own;
	rec->qp.sq_sig_all = !!(attrs->flags & SIW_SIGNAL_ALL_WR);
	rec->qp.max_send_sge = attrs->sq_max_sges;
	rec->qp.max_recv_sge = attrs->rq_max_sges;
}

static void siw_raw_progress(struct rdma_raw_siw_qp *rec, struct siw_qp *qp)
{
	const struct siw_rx_stream *rx = &qp->rx_stream;
	const struct siw_iwarp_tx *tx = &qp->tx_ctx;
	const struct siw_wqe *wqe = &tx->wqe_active;
	u32 flags = 0;

	if (tx->tx_suspend)
		flags |= RDMA_RAW_SIW_TX_SUSPENDED;
	if (tx->orq_fence)
		flags |= RDMA_RAW_SIW_TX_FENCED;
	if (rx->rx_suspend)
		flags |= RDMA_RAW_SIW_RX_SUSPENDED;
	if (READ_ONCE(wqe->wr_status) != SIW_WR_IDLE) {
		flags |= RDMA_RAW_SIW_TX_BUSY;
		rec->tx_bytes = cpu_to_le32(READ_ONCE(wqe->bytes));
		rec->tx_bytes_done = cpu_to_le32(READ_ONCE(wqe->processed));
	}
	/* siw clears term_info.valid when it sends, and keeps the rest. */
	if (qp->term_info.valid || qp->term_info.layer || qp->term_info.etype ||
	    qp->term_info.ecode) {
		flags |= RDMA_RAW_SIW_TERMINATED;
		rec->term_layer = qp->term_info.layer;
		rec->term_etype = qp->term_info.etype;
		rec->term_ecode = qp->term_info.ecode;
	}

	rec->flags = cpu_to_le32(flags);
	rec->tx_send_msn = cpu_to_le32(READ_ONCE(tx->ddp_msn[RDMAP_UNTAGGED_QN_SEND]));
	rec->tx_read_msn = cpu_to_le32(READ_ONCE(tx->ddp_msn[RDMAP_UNTAGGED_QN_RDMA_READ]));
	rec->rx_send_msn = cpu_to_le32(READ_ONCE(rx->ddp_msn[RDMAP_UNTAGGED_QN_SEND]));
	rec->rx_read_msn = cpu_to_le32(READ_ONCE(rx->ddp_msn[RDMAP_UNTAGGED_QN_RDMA_READ]));
	rec->rx_bytes_missing = cpu_to_le32(READ_ONCE(rx->fpdu_part_rem));
}

static int siw_fill_qp_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct siw_qp *qp = to_siw_qp(ibqp);
	struct rdma_raw_siw_qp rec;
	struct siw_raw_link link;
	unsigned long flags;
	bool alive;

	/* The last reference frees the queues. */
	if (!kref_get_unless_zero(&qp->ref))
		return -EAGAIN;

	alive = !(READ_ONCE(qp->attrs.flags) & SIW_QP_IN_DESTROY);
	if (alive) {
		spin_lock_irqsave(&qp->orq_lock, flags);
		link = qp->raw_link;
		spin_unlock_irqrestore(&qp->orq_lock, flags);

		rdma_raw_begin_qp(&rec, sizeof(rec), RDMA_RAW_DRIVER_SIW, ibqp);
		siw_raw_config(&rec, qp);
		siw_raw_queues(&rec, qp, &link);
		siw_raw_progress(&rec, qp);
		rec.stream = link.stream;
		if (link.crc)
			rec.flags |= cpu_to_le32(RDMA_RAW_SIW_CRC);
	}
	siw_qp_put(qp);

	return alive ? rdma_raw_put(msg, &rec) : -EAGAIN;
}

static void siw_raw_cq_state(struct rdma_raw_cq *rec, struct siw_cq *cq)
{
	const struct siw_raw_ring ring = { cq->queue, cq->num_cqe, siw_cqe_in_use };
	u32 notify = READ_ONCE(cq->notify->flags);
	u32 put = cq->cq_put % ring.size;
	u32 room = siw_raw_run(&ring, put, false);

	lockdep_assert_held(&cq->lock);

	rdma_raw_set_queue(&rec->queue, ring.size, ring.size - room, put,
			   (put + room) % ring.size);
	if (notify & SIW_NOTIFY_NEXT_COMPLETION)
		rec->notify = RDMA_RAW_CQ_ARMED_ANY;
	else if (notify & SIW_NOTIFY_SOLICITED)
		rec->notify = RDMA_RAW_CQ_ARMED_SOLICITED;
}

static int siw_fill_cq_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct siw_cq *cq = to_siw_cq(ibcq);
	struct rdma_raw_cq rec;
	unsigned long flags;
	bool alive;

	rdma_raw_begin_cq(&rec, RDMA_RAW_DRIVER_SIW, ibcq);

	spin_lock_irqsave(&cq->lock, flags);
	alive = !cq->raw_retired;
	if (alive)
		siw_raw_cq_state(&rec, cq);
	spin_unlock_irqrestore(&cq->lock, flags);

	return alive ? rdma_raw_put(msg, &rec) : -EAGAIN;
}

/* The core stops tracking an MR before it calls the driver's dereg_mr(). */
static int siw_fill_mr_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	const struct siw_mem *mem = to_siw_mr(ibmr)->mem;
	struct rdma_raw_mr rec;

	rdma_raw_begin_mr(&rec, RDMA_RAW_DRIVER_SIW, ibmr, mem->va, mem->len);
	rec.lkey = cpu_to_le32(READ_ONCE(mem->stag));
	rec.rkey = rec.lkey;
	rec.access = cpu_to_le32(READ_ONCE(mem->perms));
	rec.valid = READ_ONCE(mem->stag_valid);

	return rdma_raw_put(msg, &rec);
}

static int siw_fill_srq_raw(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	struct siw_srq *srq = to_siw_srq(ibsrq);
	struct rdma_raw_srq rec;
	unsigned long flags;
	bool alive;

	spin_lock_irqsave(&srq->lock, flags);
	alive = !srq->raw_retired;
	if (alive) {
		rdma_raw_begin_srq(&rec, RDMA_RAW_DRIVER_SIW, ibsrq, ibsrq->res.id);
		siw_raw_work_queue(&rec.queue, srq->recvq, srq->num_rqe,
				   srq->rq_get, siw_rqe_in_use);
		rec.limit = cpu_to_le32(srq->armed ? srq->limit : 0);
		rec.max_sge = srq->max_sge;
	}
	spin_unlock_irqrestore(&srq->lock, flags);

	return alive ? rdma_raw_put(msg, &rec) : -EAGAIN;
}

/*
 * Copies what the QP's connection is like as it enters RTS. The connection
 * manager may release the socket later without holding any lock of the QP.
 */
void siw_raw_note_link(struct siw_qp *qp, const struct siw_qp_attrs *attrs)
{
	struct siw_raw_link link = {
		.orq = qp->orq,
		.irq = qp->irq,
		.orq_size = qp->attrs.orq_size,
		.irq_size = qp->attrs.irq_size,
		.crc = attrs->flags & SIW_MPA_CRC,
	};
	struct rdma_raw_siw_stream *rec = &link.stream;
	const struct sock *sk = attrs->sk->sk;
	const struct inet_sock *inet = inet_sk(sk);
	struct in6_addr local, remote;
	unsigned long flags;

	ipv6_addr_set_v4mapped(inet->inet_saddr, &local);
	ipv6_addr_set_v4mapped(inet->inet_daddr, &remote);
#if IS_ENABLED(CONFIG_IPV6)
	if (sk->sk_family == AF_INET6) {
		local = sk->sk_v6_rcv_saddr;
		remote = sk->sk_v6_daddr;
	}
#endif
	memcpy(rec->local_addr, &local, sizeof(rec->local_addr));
	memcpy(rec->remote_addr, &remote, sizeof(rec->remote_addr));
	rec->local_port = cpu_to_le16(ntohs(inet->inet_sport));
	rec->remote_port = cpu_to_le16(ntohs(inet->inet_dport));

	spin_lock_irqsave(&qp->orq_lock, flags);
	qp->raw_link = link;
	spin_unlock_irqrestore(&qp->orq_lock, flags);
}

/* Keeps dumps away from the CQ's ring, which is about to be freed. */
void siw_raw_retire_cq(struct siw_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	cq->raw_retired = true;
	spin_unlock_irqrestore(&cq->lock, flags);
}

void siw_raw_retire_srq(struct siw_srq *srq)
{
	unsigned long flags;

	spin_lock_irqsave(&srq->lock, flags);
	srq->raw_retired = true;
	spin_unlock_irqrestore(&srq->lock, flags);
}

void siw_set_raw_ops(struct ib_device *dev)
{
	static const struct ib_device_ops ops = {
		.fill_res_cq_entry_raw = siw_fill_cq_raw,
		.fill_res_mr_entry_raw = siw_fill_mr_raw,
		.fill_res_qp_entry_raw = siw_fill_qp_raw,
		.fill_res_srq_entry_raw = siw_fill_srq_raw,
	};

	ib_set_device_ops(dev, &ops);
}
