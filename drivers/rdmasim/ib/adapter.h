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
	int (*destroy_qp)(struct ib_qp *qp, struct ib_udata *udata);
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

/* rxe reads a netdev's address, and asks of every packet's whether it is a VLAN. */
extern struct net_device *simib_netdev;

/* rxe.c, by way of rebind.h */
int simib_transport_init(void);
void simib_transport_exit(void);

/* adapter.c */
int simib_adapter_add(struct simib_node *node, struct device *parent);
void simib_adapter_remove(struct simib_node *node);
int simib_register_device(struct ib_device *ibdev, const char *name);

/* multicast.c */
int simib_attach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid);
int simib_detach_mcast(struct ib_qp *ibqp, union ib_gid *mgid, u16 mlid);
void simib_copy_for_members(struct simib_adapter *adapter, struct sk_buff *skb,
			    struct sk_buff_head *copies);

/* receive.c */
void simib_receive(struct ib_device *ibdev, struct sk_buff *skb);
int simib_complete_receive(struct rxe_qp *qp, struct rxe_cq *cq, struct rxe_cqe *cqe,
			   int solicited);

/* transmit.c */
int simib_check_ah_attr(const struct rdma_ah_attr *attr);
void simib_init_av(struct rdma_ah_attr *attr, struct rxe_av *av);
void simib_av_to_attr(struct rxe_av *av, struct rdma_ah_attr *attr);
struct sk_buff *simib_init_packet(struct rxe_dev *rxe, struct rxe_av *av, u32 length,
				  struct rxe_pkt_info *pkt);
int simib_xmit_packet(struct rxe_qp *qp, struct rxe_pkt_info *pkt, struct sk_buff *skb);

#endif /* _SIMIB_ADAPTER_H */
