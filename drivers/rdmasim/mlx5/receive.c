// SPDX-License-Identifier: GPL-2.0
/* The way of a packet from the port to a QP. */

#include "qp.h"

/* A sender's window is far smaller, so only multicast or a crowd of senders gets this far. */
#define SIM5_MOST_WAITING	2048

static bool sim5_is_ready(const struct sim5_qp *qp, const struct sim5_message *message)
{
	u8 state = sim5_qpc(qp, state);

	if ((message->opcode & 0xe0) != qp->transport || sim5_qpc(qp, st) == MLX5_QP_ST_REG_UMR)
		return false;
	if (message->traits & SIM5_RESPONSE)
		return state == MLX5_QP_STATE_RTS;
	return state >= MLX5_QP_STATE_RTR && state != MLX5_QP_STATE_ERR &&
	       skb_queue_len(&qp->responder.requests) < SIM5_MOST_WAITING;
}

static bool sim5_admits(const struct sim5_qp *qp, const struct simib_packet *packet,
			const struct sim5_message *message)
{
	struct simib_port *port = qp->object.hca->port;
	unsigned int index = sim5_path(qp, pkey_index);
	u8 type = sim5_qpc(qp, st);

	if (packet->vl15 || type == MLX5_QP_ST_QP0)
		return packet->vl15 && type == MLX5_QP_ST_QP0;

	/* QP1 is in every partition of its port. */
	if (type == MLX5_QP_ST_QP1)
		index = simib_find_pkey(port, packet->pkey);
	if (!simib_pkey_admits(port, index, packet))
		return false;

	if (!(message->traits & SIM5_DETH))
		return packet->slid == sim5_path(qp, rlid);
	if (message->qkey == sim5_qpc(qp, q_key))
		return true;
	simib_count_violation(&port->info.qkey_violations);
	return false;
}

static void sim5_deliver(struct sim5_qp *qp, struct sk_buff *skb, const struct sim5_message *message)
{
	if (!qp || !sim5_is_ready(qp, message) || !sim5_admits(qp, simib_packet(skb), message))
		return;
	if (message->traits & SIM5_RESPONSE)
		return sim5_take_response(qp, message);

	skb = skb_clone(skb, GFP_KERNEL);
	if (skb)
		__skb_queue_tail(&qp->responder.requests, skb);
}

static bool sim5_is_for(const struct sim5_member *member, const struct simib_packet *packet,
			const struct sim5_message *message)
{
	const struct sim5_qp *qp = member->qp;

	if (sim5_qpc(qp, block_lb_mc) && message->source_qpn == qp->object.number &&
	    simib_owns_lid(qp->object.hca->port, packet->slid))
		return false;
	return packet->global && !memcmp(&packet->grh.dgid, &member->gid, sizeof(member->gid));
}

static void sim5_dispatch(struct sim5_hca *hca, struct sk_buff *skb)
{
	struct sim5_message message;
	struct sim5_member *member;

	if (!sim5_unpack(skb, &message))
		return;
	if (message.qpn < ARRAY_SIZE(hca->special))
		return sim5_deliver(hca->special[message.qpn], skb, &message);
	if (message.qpn != IB_MULTICAST_QPN)
		return sim5_deliver(sim5_find(hca, SIM5_QP, message.qpn), skb, &message);

	list_for_each_entry(member, &hca->members, list) {
		if (sim5_is_for(member, simib_packet(skb), &message))
			sim5_deliver(member->qp, skb, &message);
	}
}

/* Returns whether anything had arrived. */
bool sim5_receive(struct sim5_hca *hca)
{
	struct sk_buff_head arrived, packets;
	struct sk_buff *skb;

	if (skb_queue_empty_lockless(&hca->inbox))
		return false;

	__skb_queue_head_init(&arrived);
	__skb_queue_head_init(&packets);
	spin_lock_bh(&simib_lock);
	skb_queue_splice_init(&hca->inbox, &arrived);
	spin_unlock_bh(&simib_lock);

	while ((skb = __skb_dequeue(&arrived)))
		simib_enter(skb, hca, &packets);
	while ((skb = __skb_dequeue(&packets))) {
		sim5_dispatch(hca, skb);
		consume_skb(skb);
	}
	return true;
}
