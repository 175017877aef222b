/* SPDX-License-Identifier: GPL-2.0 */
/* A channel adapter: rxe's transport, with a port on the fabric for its link. */
#ifndef _SIMIB_ADAPTER_H
#define _SIMIB_ADAPTER_H

#include "rxe/rxe.h"

#include "fabric.h"
#include "window.h"

struct simib_adapter {
	struct rxe_dev rxe;
	struct simib_port *port;
	u32 qp0_index;
	struct list_head members;	/* of multicast groups; under simib_lock */
	int (*create_qp)(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata);
	int (*modify_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
	int (*destroy_qp)(struct ib_qp *qp, struct ib_udata *udata);
	int (*mmap)(struct ib_ucontext *context, struct vm_area_struct *vma);
};

/* An InfiniBand address, kept where struct rxe_av has the MAC address. */
struct simib_address {
	__be16 dlid;
	u8 sl;
	u8 path_bits;
	u8 static_rate;
	u8 global;
} __packed;

static inline struct simib_address *simib_address(struct rxe_av *av)
{
	static_assert(sizeof(struct simib_address) == sizeof(av->dmac));
	return (struct simib_address *)av->dmac;
}

static inline struct simib_adapter *to_adapter(struct ib_device *ibdev)
{
	return container_of(ibdev, struct simib_adapter, rxe.ib_dev);
}

static inline enum ib_qp_type simib_transport_type(const struct rxe_qp *qp)
{
	return qp->ibqp.qp_type == IB_QPT_SMI ? IB_QPT_GSI : qp->ibqp.qp_type;
}

static inline unsigned int simib_wr_opcode_mask(int opcode, struct rxe_qp *qp)
{
	if (qp->ibqp.qp_type != IB_QPT_SMI)
		return wr_opcode_mask(opcode, qp);
	return opcode == IB_WR_SEND ? rxe_wr_opcode_info[opcode].mask[IB_QPT_GSI] : 0;
}

/* rxe.c, by way of rebind.h */
int simib_transport_init(void);
void simib_transport_exit(void);

/* IPoIB expects an adapter to have a parent. */
extern struct device *simib_root;
extern const struct simib_family simib_own_family;

int simib_register_device(struct ib_device *ibdev, const char *name);

#endif /* _SIMIB_ADAPTER_H */
