// SPDX-License-Identifier: GPL-2.0
/*
 * Raw dumps of rxe's QPs, CQs, MRs and SRQs.
 *
 * The resource tracker keeps the core's object allocated, but some kernels
 * destroy the driver's state first. A pool reference holds that off, and cannot
 * be had once it has begun.
 *
 * rxe's tasks own most of a QP's state without a lock. A dump does not stop
 * them, so the fields of one record may be a few packets apart.
 */

#include <rdma/raw_dump.h>

#include "rxe.h"
#include "rxe_loc.h"
#include "rxe_queue.h"
#include "rxe_raw.h"

static void rxe_raw_queue(struct rdma_raw_queue *rec, const struct rxe_queue *q)
{
	u32 producer, consumer;

	if (!q)
		return;

	/* User space can write both indices. */
	producer = READ_ONCE(q->buf->producer_index) & q->index_mask;
	consumer = READ_ONCE(q->buf->consumer_index) & q->index_mask;
	rdma_raw_set_queue(rec, q->index_mask,
			   (producer - consumer) & q->index_mask, producer,
			   consumer);
}

static void rxe_raw_av(struct rdma_raw_rxe_av *rec, struct rxe_qp *qp)
{
	struct rxe_av av = qp->pri_av;
	union ib_gid sgid = {};

	rdma_ip2gid((struct sockaddr *)&av.sgid_addr, &sgid);
	memcpy(rec->sgid, sgid.raw, sizeof(rec->sgid));
	memcpy(rec->dgid, av.grh.dgid.raw, sizeof(rec->dgid));
	memcpy(rec->dmac, av.dmac, sizeof(rec->dmac));
	rec->udp_sport = cpu_to_le16(qp->src_port);
	rec->flow_label = cpu_to_le32(av.grh.flow_label);
	rec->sgid_index = av.grh.sgid_index;
	rec->hop_limit = av.grh.hop_limit;
	rec->traffic_class = av.grh.traffic_class;
	rec->sl = rdma_ah_get_sl(&qp->attr.ah_attr);
}

static void rxe_raw_config(struct rdma_raw_rxe_qp *rec, struct rxe_qp *qp)
{
	const struct ib_qp_attr *attr = &qp->attr;

	rec->qp.state = READ_ONCE(attr->qp_state);
	rec->qp.access = cpu_to_le32(attr->qp_access_flags);
	rec->qp.sq_sig_all = qp->sq_sig_type == IB_SIGNAL_ALL_WR;
	rec->qp.max_send_sge = qp->sq.max_sge;
	rec->qp.max_recv_sge = qp->rq.max_sge;
	rec->dest_qpn = cpu_to_le32(attr->dest_qp_num);
	rec->qkey = cpu_to_le32(attr->qkey);
	rec->mtu = cpu_to_le32(qp->mtu);
	rec->max_rd_atomic = cpu_to_le16(attr->max_rd_atomic);
	rec->max_dest_rd_atomic = cpu_to_le16(attr->max_dest_rd_atomic);
	rec->timeout = attr->timeout;
	rec->retry_cnt = attr->retry_cnt;
	rec->rnr_retry = attr->rnr_retry;
	rec->min_rnr_timer = attr->min_rnr_timer;
}

static u32 rxe_raw_wait(struct rxe_qp *qp)
{
	u32 wait = 0;

	if (READ_ONCE(qp->req.wait_fence))
		wait |= RDMA_RAW_RXE_WAIT_FENCE;
	if (READ_ONCE(qp->req.need_rd_atomic))
		wait |= RDMA_RAW_RXE_WAIT_RD_ATOMIC;
	if (READ_ONCE(qp->req.wait_psn))
		wait |= RDMA_RAW_RXE_WAIT_ACK;
	if (READ_ONCE(qp->req.need_retry))
		wait |= RDMA_RAW_RXE_WAIT_RETRY;
	if (READ_ONCE(qp->comp.started_retry))
		wait |= RDMA_RAW_RXE_WAIT_RESENT;
	if (READ_ONCE(qp->need_req_skb))
		wait |= RDMA_RAW_RXE_WAIT_SKB;
	if (qp_type(qp) == IB_QPT_RC && timer_pending(&qp->rnr_nak_timer))
		wait |= RDMA_RAW_RXE_WAIT_RNR_TIMER;
	return wait;
}

static u8 rxe_raw_opcode(int opcode)
{
	return opcode < 0 ? RDMA_RAW_RXE_NO_OPCODE : opcode;
}

static void rxe_raw_sender(struct rdma_raw_rxe_qp *rec, struct rxe_qp *qp)
{
	rxe_raw_queue(&rec->qp.sq, qp->sq.queue);
	rec->req_psn = cpu_to_le32(READ_ONCE(qp->req.psn));
	rec->comp_psn = cpu_to_le32(READ_ONCE(qp->comp.psn));
	rec->req_wqe_index = cpu_to_le32(READ_ONCE(qp->req.wqe_index));
	rec->req_wait = cpu_to_le32(rxe_raw_wait(qp));
	rec->rd_atomic_left = cpu_to_le32(max(atomic_read(&qp->req.rd_atomic), 0));
	rec->packets_out = cpu_to_le32(atomic_read(&qp->skb_out));
	rec->acks_queued = cpu_to_le32(skb_queue_len_lockless(&qp->resp_pkts));
	rec->req_opcode = rxe_raw_opcode(READ_ONCE(qp->req.opcode));
	rec->retry_left = READ_ONCE(qp->comp.retry_cnt);
	rec->rnr_retry_left = READ_ONCE(qp->comp.rnr_retry);
	rec->retransmit_armed = qp_type(qp) == IB_QPT_RC &&
				timer_pending(&qp->retrans_timer);
}

static void rxe_raw_receiver(struct rdma_raw_rxe_qp *rec, struct rxe_qp *qp)
{
	rxe_raw_queue(&rec->qp.rq, qp->rq.queue);
	rec->resp_psn = cpu_to_le32(READ_ONCE(qp->resp.psn));
	rec->resp_ack_psn = cpu_to_le32(READ_ONCE(qp->resp.ack_psn));
	rec->resp_msn = cpu_to_le32(READ_ONCE(qp->resp.msn));
	rec->resp_resid = cpu_to_le32(READ_ONCE(qp->resp.resid));
	rec->requests_queued = cpu_to_le32(skb_queue_len_lockless(&qp->req_pkts));
	rec->resp_opcode = rxe_raw_opcode(READ_ONCE(qp->resp.opcode));
	rec->resp_status = READ_ONCE(qp->resp.status);
	rec->resp_syndrome = READ_ONCE(qp->resp.aeth_syndrome);
	rec->resp_sent_psn_nak = !!READ_ONCE(qp->resp.sent_psn_nak);
}

static int rxe_fill_qp_raw(struct sk_buff *msg, struct ib_qp *ibqp)
{
	struct rxe_qp *qp = to_rqp(ibqp);
	struct rdma_raw_rxe_qp rec;

	if (!rxe_get(qp))
		return -EAGAIN;

	rdma_raw_begin_qp(&rec, sizeof(rec), RDMA_RAW_DRIVER_RXE, ibqp);
	rxe_raw_config(&rec, qp);
	rxe_raw_av(&rec.av, qp);
	rxe_raw_sender(&rec, qp);
	rxe_raw_receiver(&rec, qp);
	rxe_put(qp);

	return rdma_raw_put(msg, &rec);
}

static int rxe_fill_cq_raw(struct sk_buff *msg, struct ib_cq *ibcq)
{
	struct rxe_cq *cq = to_rcq(ibcq);
	struct rdma_raw_cq rec;
	unsigned long flags;

	if (!rxe_get(cq))
		return -EAGAIN;

	rdma_raw_begin_cq(&rec, RDMA_RAW_DRIVER_RXE, ibcq);

	/* A resize swaps the ring under this lock. */
	spin_lock_irqsave(&cq->cq_lock, flags);
	rxe_raw_queue(&rec.queue, cq->queue);
	if (cq->notify & IB_CQ_NEXT_COMP)
		rec.notify = RDMA_RAW_CQ_ARMED_ANY;
	else if (cq->notify & IB_CQ_SOLICITED)
		rec.notify = RDMA_RAW_CQ_ARMED_SOLICITED;
	spin_unlock_irqrestore(&cq->cq_lock, flags);
	rxe_put(cq);

	return rdma_raw_put(msg, &rec);
}

/* The core stops tracking an MR before it calls the driver's dereg_mr(). */
static int rxe_fill_mr_raw(struct sk_buff *msg, struct ib_mr *ibmr)
{
	struct rxe_mr *mr = to_rmr(ibmr);
	struct rdma_raw_mr rec;

	rdma_raw_begin_mr(&rec, RDMA_RAW_DRIVER_RXE, ibmr, ibmr->iova,
			  ibmr->length);
	rec.lkey = cpu_to_le32(READ_ONCE(mr->lkey));
	rec.rkey = cpu_to_le32(READ_ONCE(mr->rkey));
	rec.access = cpu_to_le32(READ_ONCE(mr->access));
	rec.valid = READ_ONCE(mr->state) == RXE_MR_STATE_VALID;

	return rdma_raw_put(msg, &rec);
}

static int rxe_fill_srq_raw(struct sk_buff *msg, struct ib_srq *ibsrq)
{
	struct rxe_srq *srq = to_rsrq(ibsrq);
	struct rdma_raw_srq rec;
	unsigned long flags;

	if (!rxe_get(srq))
		return -EAGAIN;

	rdma_raw_begin_srq(&rec, RDMA_RAW_DRIVER_RXE, ibsrq, ibsrq->res.id);
	rec.max_sge = srq->rq.max_sge;

	/* A resize swaps the ring under this lock. */
	spin_lock_irqsave(&srq->rq.consumer_lock, flags);
	rxe_raw_queue(&rec.queue, srq->rq.queue);
	rec.limit = cpu_to_le32(READ_ONCE(srq->limit));
	spin_unlock_irqrestore(&srq->rq.consumer_lock, flags);
	rxe_put(srq);

	return rdma_raw_put(msg, &rec);
}

void rxe_set_raw_ops(struct ib_device *dev)
{
	static const struct ib_device_ops ops = {
		.fill_res_cq_entry_raw = rxe_fill_cq_raw,
		.fill_res_mr_entry_raw = rxe_fill_mr_raw,
		.fill_res_qp_entry_raw = rxe_fill_qp_raw,
		.fill_res_srq_entry_raw = rxe_fill_srq_raw,
	};

	ib_set_device_ops(dev, &ops);
}
