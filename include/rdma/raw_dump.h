/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The parts of a raw record that come from the core's own objects. They are
 * inline so that a driver which uses them also loads on a core without them.
 */
#ifndef _RDMA_RAW_DUMP_H
#define _RDMA_RAW_DUMP_H

#include <net/netlink.h>
#include <rdma/ib_verbs.h>
#include <uapi/rdma/rdma_netlink.h>
#include <uapi/rdma/rdma_raw_dump.h>

/**
 * rdma_raw_begin() - Clear a record and fill in its header
 * @rec: the record, which begins with a &struct rdma_raw_hdr
 * @length: the size of the whole record
 * @driver: who writes the record
 * @kind: what it describes
 * @id: the object's number in the ordinary dump
 */
static inline void rdma_raw_begin(void *rec, size_t length,
				  enum rdma_raw_driver driver,
				  enum rdma_raw_kind kind, u32 id)
{
	struct rdma_raw_hdr *hdr = rec;

	memset(rec, 0, length);
	hdr->magic = cpu_to_le32(RDMA_RAW_MAGIC);
	hdr->version = cpu_to_le16(RDMA_RAW_VERSION);
	hdr->driver = driver;
	hdr->kind = kind;
	hdr->id = cpu_to_le32(id);
	hdr->length = cpu_to_le32(length);
}

/**
 * rdma_raw_put() - Add a finished record to a netlink message
 * @msg: the message
 * @rec: a record that was started with rdma_raw_begin()
 *
 * Return: 0, or -EMSGSIZE if the message is full.
 */
static inline int rdma_raw_put(struct sk_buff *msg, const void *rec)
{
	const struct rdma_raw_hdr *hdr = rec;

	return nla_put(msg, RDMA_NLDEV_ATTR_RES_RAW, le32_to_cpu(hdr->length),
		       rec);
}

static inline void rdma_raw_set_queue(struct rdma_raw_queue *rec, u32 capacity,
				      u32 count, u32 producer, u32 consumer)
{
	rec->capacity = cpu_to_le32(capacity);
	rec->count = cpu_to_le32(count);
	rec->producer = cpu_to_le32(producer);
	rec->consumer = cpu_to_le32(consumer);
}

/**
 * rdma_raw_begin_qp() - Start the record of a QP
 * @buf: the driver's record, which begins with a &struct rdma_raw_qp
 * @length: the size of the driver's record
 * @driver: who writes the record
 * @qp: a QP whose destruction the caller holds off, and so its PD's and CQs'
 */
static inline void rdma_raw_begin_qp(void *buf, size_t length,
				     enum rdma_raw_driver driver,
				     struct ib_qp *qp)
{
	struct rdma_raw_qp *rec = buf;

	rdma_raw_begin(buf, length, driver, RDMA_RAW_KIND_QP, qp->qp_num);
	if (qp->pd)
		rec->pdn = cpu_to_le32(qp->pd->res.id);
	if (qp->send_cq)
		rec->send_cqn = cpu_to_le32(qp->send_cq->res.id);
	if (qp->recv_cq)
		rec->recv_cqn = cpu_to_le32(qp->recv_cq->res.id);
	rec->type = qp->qp_type;
	rec->port = qp->port;
	rec->is_user = !rdma_is_kernel_res(&qp->res);
	rec->has_srq = !!qp->srq;
}

static inline void rdma_raw_begin_cq(struct rdma_raw_cq *rec,
				     enum rdma_raw_driver driver,
				     struct ib_cq *cq)
{
	rdma_raw_begin(rec, sizeof(*rec), driver, RDMA_RAW_KIND_CQ, cq->res.id);
	rec->users = cpu_to_le32(atomic_read(&cq->usecnt));
	rec->is_user = !rdma_is_kernel_res(&cq->res);
}

/**
 * rdma_raw_begin_srq() - Start the record of an SRQ
 * @rec: the record
 * @driver: who writes the record
 * @srq: an SRQ whose destruction the caller holds off, and so its PD's
 * @id: its number in the ordinary dump
 */
static inline void rdma_raw_begin_srq(struct rdma_raw_srq *rec,
				      enum rdma_raw_driver driver,
				      struct ib_srq *srq, u32 id)
{
	rdma_raw_begin(rec, sizeof(*rec), driver, RDMA_RAW_KIND_SRQ, id);
	rec->pdn = cpu_to_le32(srq->pd->res.id);
	rec->users = cpu_to_le32(atomic_read(&srq->usecnt));
	rec->is_user = !rdma_is_kernel_res(&srq->pd->res);
}

static inline enum rdma_raw_mr_type rdma_raw_mr_type(struct ib_mr *mr)
{
	if (!rdma_is_kernel_res(&mr->res))
		return RDMA_RAW_MR_USER;
	if (mr->type == IB_MR_TYPE_DMA)
		return RDMA_RAW_MR_DMA;
	if (mr->type == IB_MR_TYPE_MEM_REG)
		return RDMA_RAW_MR_FAST_REG;
	return RDMA_RAW_MR_OTHER;
}

/**
 * rdma_raw_begin_mr() - Start the record of an MR
 * @rec: the record
 * @driver: who writes the record
 * @mr: the MR
 * @iova: where the region starts, as the driver has it
 * @length: its length
 *
 * Software devices use kernel virtual addresses for DMA, so the iova of a
 * kernel MR would be a kernel pointer. It is left out.
 */
static inline void rdma_raw_begin_mr(struct rdma_raw_mr *rec,
				     enum rdma_raw_driver driver,
				     struct ib_mr *mr, u64 iova, u64 length)
{
	rdma_raw_begin(rec, sizeof(*rec), driver, RDMA_RAW_KIND_MR, mr->res.id);
	rec->is_user = !rdma_is_kernel_res(&mr->res);
	if (rec->is_user)
		rec->iova = cpu_to_le64(iova);
	rec->length = cpu_to_le64(length);
	rec->pdn = cpu_to_le32(READ_ONCE(mr->pd)->res.id);
	rec->type = rdma_raw_mr_type(mr);
}

#endif /* _RDMA_RAW_DUMP_H */
