// SPDX-License-Identifier: GPL-2.0
/* The way of a packet from the port to rxe's transport. */

#include "multicast.h"
#include "receive.h"

/* A sender's window is far smaller, so only multicast or a crowd of senders gets this far. */
#define SIMIB_MOST_WAITING	2048

struct net_device *simib_netdev;

static bool simib_qp_is_ready(struct rxe_qp *qp, struct rxe_pkt_info *pkt)
{
	enum ib_qp_type type = qp->ibqp.qp_type;
	enum ib_qp_state state = READ_ONCE(qp->attr.qp_state);
	u8 transport = type == IB_QPT_RC ? IB_OPCODE_RC :
		       type == IB_QPT_UC ? IB_OPCODE_UC : IB_OPCODE_UD;

	return qp->valid && (pkt->opcode & 0xe0) == transport && state != IB_QPS_ERR &&
	       state >= (pkt->mask & RXE_REQ_MASK ? IB_QPS_RTR : IB_QPS_RTS);
}

static bool simib_qp_has_room(struct rxe_qp *qp)
{
	if (qp->ibqp.qp_type == IB_QPT_RC || skb_queue_len_lockless(&qp->req_pkts) < SIMIB_MOST_WAITING)
		return true;

	spin_lock_bh(&simib_lock);
	simib_count(to_adapter(qp->ibqp.device)->port, SIMIB_RCV_ERRORS, 1);
	spin_unlock_bh(&simib_lock);
	return false;
}

static bool simib_qp_admits(struct rxe_qp *qp, const struct simib_packet *packet,
			    struct rxe_pkt_info *pkt)
{
	struct simib_port *port = to_adapter(qp->ibqp.device)->port;
	enum ib_qp_type type = qp->ibqp.qp_type;
	unsigned int index = qp->attr.pkey_index;

	if (packet->vl15 || type == IB_QPT_SMI)
		return packet->vl15 && type == IB_QPT_SMI;

	/* QP1 is in every partition of its port. */
	if (type == IB_QPT_GSI)
		index = simib_find_pkey(port, packet->pkey);
	if (!simib_pkey_admits(port, index, packet))
		return false;
	pkt->pkey_index = index;

	if (!(pkt->mask & RXE_DETH_MASK))
		return packet->slid == be16_to_cpu(simib_address(&qp->pri_av)->dlid);
	if (deth_qkey(pkt) == qp->attr.qkey)
		return true;
	simib_count_violation(&port->info.qkey_violations);
	return false;
}

/* Takes over @skb, and a reference to @qp. */
static void simib_deliver(struct rxe_qp *qp, struct sk_buff *skb)
{
	struct rxe_dev *rxe = to_rdev(qp->ibqp.device);
	struct simib_packet *packet = simib_packet(skb);
	struct rxe_pkt_info *pkt = SKB_TO_PKT(skb);

	*pkt = (struct rxe_pkt_info) {
		.rxe = rxe,
		.qp = qp,
		.hdr = skb->data + SIMIB_LINK_HEADER,
		.mask = rxe_opcode[packet->opcode].mask,
		.psn = be32_to_cpu(packet->psn) & BTH_PSN_MASK,
		.paylen = skb->len - SIMIB_LINK_HEADER,
		.port_num = 1,
		.opcode = packet->opcode,
	};
	/* The transport drops both references with the packet. */
	if (!simib_qp_is_ready(qp, pkt) || !simib_qp_admits(qp, packet, pkt) ||
	    !simib_qp_has_room(qp) || !ib_device_try_get(&rxe->ib_dev)) {
		rxe_put(qp);
		kfree_skb(skb);
		return;
	}

	/* rxe puts an IPv6 header before a datagram, and a GRH has that layout. */
	skb->dev = simib_netdev;
	skb->protocol = htons(ETH_P_IPV6);
	skb_set_network_header(skb, offsetof(struct simib_packet, grh));

	rxe_counter_inc(rxe, RXE_CNT_RCVD_PKTS);
	if (pkt->mask & RXE_REQ_MASK)
		rxe_resp_queue_pkt(qp, skb);
	else
		rxe_comp_queue_pkt(qp, skb);
}

static void simib_receive_multicast(struct simib_adapter *adapter, struct sk_buff *skb)
{
	struct sk_buff_head copies;

	__skb_queue_head_init(&copies);
	simib_copy_for_members(adapter, skb, &copies);
	consume_skb(skb);
	while ((skb = __skb_dequeue(&copies)))
		simib_deliver(SKB_TO_PKT(skb)->qp, skb);
}

static void simib_receive_whole(struct ib_device *ibdev, struct sk_buff *skb)
{
	struct simib_adapter *adapter = to_adapter(ibdev);
	u32 qpn = simib_qpn(simib_packet(skb));
	struct rxe_qp *qp;

	if (qpn == IB_MULTICAST_QPN) {
		simib_receive_multicast(adapter, skb);
		return;
	}

	qp = rxe_pool_get_index(&adapter->rxe.qp_pool,
				qpn == 0 ? READ_ONCE(adapter->qp0_index) :
				qpn == 1 ? adapter->rxe.port.qp_gsi_index : qpn);
	if (qp)
		simib_deliver(qp, skb);
	else
		kfree_skb(skb);
}

static bool simib_has_its_headers(const struct sk_buff *skb)
{
	int length = rxe_opcode[simib_packet(skb)->opcode].length;

	return length && skb->len >= SIMIB_LINK_HEADER + length + RXE_ICRC_SIZE;
}

void simib_receive(struct ib_device *ibdev, struct sk_buff *skb)
{
	struct sk_buff_head packets;

	__skb_queue_head_init(&packets);
	simib_enter(skb, ibdev, &packets);
	while ((skb = __skb_dequeue(&packets))) {
		if (simib_has_its_headers(skb))
			simib_receive_whole(ibdev, skb);
		else
			kfree_skb(skb);
	}
}

/* A program's completion has the kernel's fields in other places. */
#define simib_describe_source(wc, packet, pkt, port)				\
do {										\
	(wc)->wc_flags &= ~(IB_WC_GRH | IB_WC_WITH_NETWORK_HDR_TYPE);		\
	(wc)->wc_flags |= (packet)->global ? IB_WC_GRH : 0;			\
	(wc)->slid = (packet)->slid;						\
	(wc)->sl = (packet)->sl;						\
	(wc)->dlid_path_bits = (packet)->dlid & simib_path_mask(port);		\
	(wc)->pkey_index = (pkt)->pkey_index;					\
} while (0)

/* The responder has completed the packet that heads its queue, or failed a receive. */
int simib_complete_receive(struct rxe_qp *qp, struct rxe_cq *cq, struct rxe_cqe *cqe,
			   int solicited)
{
	const struct simib_port *port = to_adapter(qp->ibqp.device)->port;
	struct sk_buff *skb = skb_peek(&qp->req_pkts);

	if (cqe->ibwc.status != IB_WC_SUCCESS || !skb)
		return rxe_cq_post(cq, cqe, solicited);

	if (cq->is_user)
		simib_describe_source(&cqe->uibwc, simib_packet(skb), SKB_TO_PKT(skb), port);
	else
		simib_describe_source(&cqe->ibwc, simib_packet(skb), SKB_TO_PKT(skb), port);
	return rxe_cq_post(cq, cqe, solicited);
}
