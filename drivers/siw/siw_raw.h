/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SIW_RAW_H
#define _SIW_RAW_H

#include <uapi/rdma/rdma_raw_dump.h>

struct ib_device;
struct siw_cq;
struct siw_qp;
struct siw_qp_attrs;
struct siw_sqe;
struct siw_srq;

/* What a QP got when it entered RTS. Under its orq_lock. */
struct siw_raw_link {
	struct rdma_raw_siw_stream stream;
	const struct siw_sqe *orq, *irq;
	u32 orq_size, irq_size;
	bool crc;
};

void siw_set_raw_ops(struct ib_device *dev);
void siw_raw_note_link(struct siw_qp *qp, const struct siw_qp_attrs *attrs);
void siw_raw_retire_cq(struct siw_cq *cq);
void siw_raw_retire_srq(struct siw_srq *srq);

#endif /* _SIW_RAW_H */
