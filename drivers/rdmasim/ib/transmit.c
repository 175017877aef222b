// SPDX-License-Identifier: GPL-2.0
/* Addresses, and the way of a packet from rxe's transport to the port. */

#include "transmit.h"
#include "compat.h"

int simib_check_ah_attr(const struct rdma_ah_attr *attr)
{
	return rdma_ah_get_sl(attr) < SIMIB_SLS ? 0 : -EINVAL;
}

void simib_init_av(struct rdma_ah_attr *attr, struct rxe_av *av)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct simib_address *address = simib_address(av);

	memset(av, 0, sizeof(*av));
	av->port_num = rdma_ah_get_port_num(attr);
	address->dlid = cpu_to_be16(rdma_ah_get_dlid(attr));
	address->sl = rdma_ah_get_sl(attr);
	address->path_bits = rdma_ah_get_path_bits(attr);
	address->static_rate = rdma_ah_get_static_rate(attr);
	address->global = rdma_ah_get_ah_flags(attr) & IB_AH_GRH;
	if (!address->global)
		return;

	memcpy(av->grh.dgid.raw, grh->dgid.raw, sizeof(av->grh.dgid.raw));
	av->grh.flow_label = grh->flow_label;
	av->grh.hop_limit = grh->hop_limit;
	av->grh.traffic_class = grh->traffic_class;
}

void simib_av_to_attr(struct rxe_av *av, struct rdma_ah_attr *attr)
{
	const struct simib_address *address = simib_address(av);

	attr->type = RDMA_AH_ATTR_TYPE_IB;
	rdma_ah_set_port_num(attr, av->port_num);
	rdma_ah_set_dlid(attr, be16_to_cpu(address->dlid));
	rdma_ah_set_sl(attr, address->sl);
	rdma_ah_set_path_bits(attr, address->path_bits);
	rdma_ah_set_static_rate(attr, address->static_rate);
	if (!address->global)
		return;

	rdma_ah_set_grh(attr, NULL, av->grh.flow_label, 0, av->grh.hop_limit,
			av->grh.traffic_class);
	rdma_ah_set_dgid_raw(attr, av->grh.dgid.raw);
}

/* @av may lie in a program's memory, so nothing in it is trusted. */
struct sk_buff *simib_init_packet(struct rxe_dev *rxe, struct rxe_av *av, u32 length,
				  struct rxe_pkt_info *pkt)
{
	struct sk_buff *skb = alloc_skb(SIMIB_LINK_HEADER + length, GFP_ATOMIC);
	const struct simib_port *port = to_adapter(&rxe->ib_dev)->port;
	const struct simib_address *address = simib_address(av);
	struct simib_packet *packet;

	if (!skb)
		return NULL;

	packet = skb_put_zero(skb, SIMIB_LINK_HEADER);
	pkt->hdr = skb_put(skb, length);
	simib_set_lids(packet, port, be16_to_cpu(address->dlid), address->path_bits);
	packet->sl = address->sl % SIMIB_SLS;
	if (address->global) {
		struct ib_global_route route = {
			.flow_label = av->grh.flow_label,
			.hop_limit = av->grh.hop_limit,
			.traffic_class = av->grh.traffic_class,
		};

		memcpy(route.dgid.raw, av->grh.dgid.raw, sizeof(route.dgid.raw));
		simib_fill_grh(skb, port, &route);
	}

	pkt->rxe = rxe;
	pkt->port_num = 1;
	return skb;
}

static __be16 simib_pkey_of(struct rxe_qp *qp, const struct rxe_pkt_info *pkt)
{
	u16 index = qp->attr.pkey_index;

	if (qp->ibqp.qp_type == IB_QPT_SMI)
		return cpu_to_be16(IB_DEFAULT_PKEY_FULL);
	if (qp->ibqp.qp_type == IB_QPT_GSI)
		index = pkt->wqe->wr.wr.ud.pkey_index;
	return index < SIMIB_PKEYS ? to_adapter(qp->ibqp.device)->port->pkeys[index] : 0;
}

int simib_xmit_packet(struct rxe_qp *qp, struct rxe_pkt_info *pkt, struct sk_buff *skb)
{
	struct simib_adapter *adapter = to_adapter(qp->ibqp.device);
	struct simib_packet *packet = simib_packet(skb);

	if (READ_ONCE(qp->attr.qp_state) < (pkt->mask & RXE_REQ_MASK ? IB_QPS_RTS : IB_QPS_RTR)) {
		kfree_skb(skb);
		return 0;
	}

	packet->vl15 = qp->ibqp.qp_type == IB_QPT_SMI;
	packet->pkey = simib_pkey_of(qp, pkt);
	packet->payload = skb->len - SIMIB_LINK_HEADER - rxe_opcode[packet->opcode].length -
			  RXE_ICRC_SIZE;
	if (simib_leaves(adapter->port, qp->ibqp.device->name, qp->ibqp.qp_num, skb)) {
		if (simib_charge(qp, pkt, skb))
			simib_send(adapter->port, skb);
		else
			kfree_skb(skb);
	}

	rxe_counter_inc(&adapter->rxe, RXE_CNT_SENT_PKTS);
	if (qp->ibqp.qp_type != IB_QPT_RC && (pkt->mask & RXE_END_MASK))
		compat_rxe_sent_unreliably(qp, pkt->wqe);
	return 0;
}
