// SPDX-License-Identifier: GPL-2.0
/* The half of a QP that serves a peer's requests, one after the other. */

#include "qp.h"

#define SIM5_STEPS_A_TURN	32
#define SIM5_CQE_HAS_GRH	BIT(28)

enum sim5_outcome { SIM5_DONE, SIM5_NOT_READY, SIM5_INVALID, SIM5_DENIED, SIM5_TOO_LONG, SIM5_BAD_KEY };

/* The host hears of a failure by the receive that it hits, or else by an event. */
static const struct {
	u8 nak, syndrome, event;
} sim5_failures[] = {
	[SIM5_INVALID] = { SIM5_NAK_INVALID, MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR,
			   MLX5_EVENT_TYPE_WQ_INVAL_REQ_ERROR },
	[SIM5_DENIED] = { SIM5_NAK_ACCESS, MLX5_CQE_SYNDROME_LOCAL_ACCESS_ERR,
			  MLX5_EVENT_TYPE_WQ_ACCESS_ERROR },
	[SIM5_TOO_LONG] = { SIM5_NAK_INVALID, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR },
	[SIM5_BAD_KEY] = { SIM5_NAK_OPERATION, MLX5_CQE_SYNDROME_LOCAL_PROT_ERR },
};

static struct sim5_message sim5_response(const struct sim5_qp *qp, u16 traits, u32 psn, u8 code)
{
	return (struct sim5_message) {
		.opcode = sim5_opcode(qp->transport, SIM5_RESPONSE | traits),
		.qpn = sim5_qpc(qp, remote_qpn),
		.psn = psn,
		.aeth = (u32)code << 24 | (qp->responder.msn & SIM5_MASK),
	};
}

static void sim5_reply(struct sim5_qp *qp, u16 traits, u32 psn, u8 code, u64 original)
{
	struct sim5_message response = sim5_response(qp, traits, psn, code);
	struct sk_buff *skb;

	if (!sim5_is_reliable(qp))
		return;

	response.original = original;
	skb = sim5_pack(&response);
	if (skb)
		sim5_send(qp, NULL, skb, false);
}

static bool sim5_take_own(struct sim5_qp *qp)
{
	struct sim5_responder *responder = &qp->responder;
	u32 size = sim5_receive_queue_size(qp), stride = 16 << sim5_qpc(qp, log_rq_stride);
	u32 skipped = sim5_qpc(qp, wq_signature) ? sizeof(struct mlx5_wqe_data_seg) : 0;

	if (!size || (u16)sim5_doorbell(qp->records + MLX5_RCV_DBR) == responder->taken)
		return false;

	responder->receive.counter = responder->taken++;
	sim5_read_receive(&responder->receive, &qp->buffer,
			  responder->receive.counter * stride % size + skipped, stride - skipped);
	return true;
}

/* @request is NULL for one to flush, and those of an SRQ are not flushed. */
static bool sim5_take_receive(struct sim5_qp *qp, const struct sim5_message *request)
{
	struct sim5_receive *receive = &qp->responder.receive;

	if (receive->taken)
		return true;

	receive->cqn = sim5_qpc(qp, cqn_rcv);
	receive->pd = sim5_qpc(qp, pd);
	receive->tag = sim5_qpc(qp, user_index);
	if (request && qp->transport == SIM5_XRC)
		return sim5_take_shared(qp->object.hca, request->srqn, receive);
	if (request && sim5_qpc(qp, rq_type) == MLX5_SRQ_RQ)
		return sim5_take_shared(qp->object.hca, sim5_qpc(qp, srqn_rmpn_xrqn), receive);
	return sim5_take_own(qp);
}

static void sim5_end_receive(struct sim5_qp *qp, struct mlx5_cqe64 *entry, u8 syndrome,
			     bool solicited)
{
	struct sim5_receive *receive = &qp->responder.receive;

	receive->taken = false;
	entry->srqn = cpu_to_be32(receive->tag);
	entry->wqe_counter = cpu_to_be16(receive->counter);
	sim5_report(qp, receive->cqn, entry, syndrome, solicited);
}

static void sim5_fail_receive(struct sim5_qp *qp, u8 syndrome)
{
	struct mlx5_cqe64 entry = { .op_own = MLX5_CQE_RESP_ERR << 4 };

	sim5_count(qp, resp_cqe_error);
	if (syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR)
		sim5_count(qp, resp_cqe_flush_error);
	if (syndrome == MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR)
		sim5_count(qp, resp_local_length_error);
	sim5_end_receive(qp, &entry, syndrome, false);
}

static void sim5_complete_receive(struct sim5_qp *qp, const struct simib_packet *packet,
				  const struct sim5_message *request)
{
	u32 source = request->traits & SIM5_DETH ? request->source_qpn : sim5_qpc(qp, remote_qpn);
	struct mlx5_cqe64 entry = {
		.ml_path = packet->dlid & simib_path_mask(qp->object.hca->port),
		.slid = cpu_to_be16(packet->slid),
		.flags_rqpn = cpu_to_be32((packet->global ? SIM5_CQE_HAS_GRH : 0) |
					  packet->sl << 24 | (source & SIM5_MASK)),
		.immediate = cpu_to_be32(request->immediate),
		.byte_cnt = cpu_to_be32(qp->responder.received),
		.op_own = (request->traits & SIM5_WRITE ? MLX5_CQE_RESP_WR_IMM :
			   request->traits & SIM5_IMMEDIATE ? MLX5_CQE_RESP_SEND_IMM :
			   request->traits & SIM5_INVALIDATE ? MLX5_CQE_RESP_SEND_INV :
							       MLX5_CQE_RESP_SEND) << 4,
	};

	if (sim5_qpc(qp, st) == MLX5_QP_ST_QP1)
		entry.pkey = cpu_to_be32(be16_to_cpu(packet->pkey));
	sim5_end_receive(qp, &entry, 0, request->solicited);
}

static enum sim5_outcome sim5_scatter(struct sim5_qp *qp, void *data, u32 size)
{
	struct sim5_responder *responder = &qp->responder;
	const struct sim5_receive *receive = &responder->receive;
	u8 syndrome = sim5_reach_list(sim5_access_of(qp, receive->pd, MLX5_PERM_LOCAL_WRITE),
				      receive->segments, receive->count, responder->received, data,
				      size);

	responder->received += size;
	return !syndrome ? SIM5_DONE :
	       syndrome == MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR ? SIM5_TOO_LONG : SIM5_BAD_KEY;
}

static enum sim5_outcome sim5_serve_send(struct sim5_qp *qp, struct simib_packet *packet,
					 const struct sim5_message *request, u32 pd)
{
	enum sim5_outcome outcome = SIM5_DONE;

	if (!sim5_take_receive(qp, request))
		return SIM5_NOT_READY;

	if (request->traits & SIM5_DETH && packet->global)
		outcome = sim5_scatter(qp, &packet->grh, sizeof(packet->grh));
	else if (request->traits & SIM5_DETH)
		qp->responder.received = sizeof(packet->grh);
	outcome = outcome ?: sim5_scatter(qp, request->payload, request->size);
	if (!outcome && request->traits & SIM5_INVALIDATE &&
	    !sim5_invalidate(sim5_access_of(qp, pd, 0), request->immediate))
		return SIM5_DENIED;
	return outcome;
}

/* Without @data, it only asks whether all that is left of @remote may be reached. */
static bool sim5_reach_remote(struct sim5_qp *qp, struct sim5_remote *remote, void *data, u32 size,
			      u8 right)
{
	if (remote->left && !sim5_reach(sim5_access_of(qp, remote->pd, right), remote->key,
					remote->address, data, data ? size : remote->left))
		return false;

	remote->address += size;
	remote->left -= size;
	return true;
}

static struct sim5_remote sim5_remote_of(const struct sim5_message *request, u32 pd)
{
	return (struct sim5_remote){ request->address, request->rkey, request->length, pd };
}

static enum sim5_outcome sim5_serve_write(struct sim5_qp *qp, const struct sim5_message *request,
					  u32 pd)
{
	struct sim5_remote *remote = &qp->responder.write;

	if (request->traits & SIM5_FIRST) {
		*remote = sim5_remote_of(request, pd);
		if (!sim5_qpc(qp, rwe))
			return SIM5_INVALID;
		if (!sim5_reach_remote(qp, remote, NULL, 0, MLX5_PERM_REMOTE_WRITE))
			return SIM5_DENIED;
	}
	if (request->traits & SIM5_LAST ? request->size != remote->left :
					  request->size >= remote->left)
		return SIM5_INVALID;
	if (request->traits & SIM5_IMMEDIATE && !sim5_take_receive(qp, request))
		return SIM5_NOT_READY;
	if (!sim5_reach_remote(qp, remote, request->payload, request->size, MLX5_PERM_REMOTE_WRITE))
		return SIM5_DENIED;

	qp->responder.received += request->size;
	if (request->traits & SIM5_LAST)
		sim5_count(qp, rx_write_requests);
	return SIM5_DONE;
}

static enum sim5_outcome sim5_start_read(struct sim5_qp *qp, const struct sim5_message *request,
					 u32 pd)
{
	struct sim5_responder *responder = &qp->responder;

	responder->read = sim5_remote_of(request, pd);
	if (!sim5_qpc(qp, rre) || request->length > BIT(SIM5_LOG_MESSAGE))
		return SIM5_INVALID;
	if (!sim5_reach_remote(qp, &responder->read, NULL, 0, MLX5_PERM_REMOTE_READ))
		return SIM5_DENIED;

	sim5_count(qp, rx_read_requests);
	responder->read_psn = request->psn;
	responder->reading = SIM5_READ | SIM5_FIRST;
	return SIM5_DONE;
}

/* One thread serves all adapters, so nothing that a peer does comes between the two accesses. */
static enum sim5_outcome sim5_serve_atomic(struct sim5_qp *qp, const struct sim5_message *request,
					   u32 pd)
{
	struct sim5_access access = sim5_access_of(qp, pd, MLX5_PERM_ATOMIC);
	struct sim5_responder *responder = &qp->responder;
	unsigned int place = responder->atomic_count++ % ARRAY_SIZE(responder->atomics);
	u64 original, value;

	if (!sim5_qpc(qp, rae) || !IS_ALIGNED(request->address, sizeof(value)))
		return SIM5_INVALID;
	if (!sim5_reach(access, request->rkey, request->address, &original, sizeof(original)))
		return SIM5_DENIED;

	value = (request->opcode & 0x1f) == IB_OPCODE_FETCH_ADD ? original + request->swap :
		original == request->compare ? request->swap : original;
	access.writes = true;
	if (value != original &&
	    !sim5_reach(access, request->rkey, request->address, &value, sizeof(value)))
		return SIM5_DENIED;

	sim5_count(qp, rx_atomic_requests);
	responder->atomics[place].psn = request->psn;
	responder->atomics[place].valid = true;
	responder->atomics[place].original = original;
	responder->msn++;
	sim5_reply(qp, SIM5_ATOMIC, request->psn, SIM5_ACK, original);
	return SIM5_DONE;
}

static enum sim5_outcome sim5_carry_out(struct sim5_qp *qp, struct simib_packet *packet,
					const struct sim5_message *request)
{
	u32 pd = sim5_qpc(qp, pd);

	if (request->traits & SIM5_XRCETH &&
	    !sim5_xrc_srq(qp->object.hca, request->srqn, sim5_qpc(qp, xrcd), &pd))
		return SIM5_INVALID;

	if (request->traits & SIM5_SEND)
		return sim5_serve_send(qp, packet, request, pd);
	if (request->traits & SIM5_WRITE)
		return sim5_serve_write(qp, request, pd);
	if (request->traits & SIM5_READ)
		return sim5_start_read(qp, request, pd);
	return sim5_serve_atomic(qp, request, pd);
}

/* An unreliable QP drops what it cannot serve, unless its own receive is at fault. */
static void sim5_refuse(struct sim5_qp *qp, u32 psn, enum sim5_outcome outcome)
{
	struct sim5_responder *responder = &qp->responder;

	if (outcome == SIM5_NOT_READY) {
		sim5_count(qp, out_of_buffer);
		responder->refused = true;
		return sim5_reply(qp, 0, psn, SIM5_RNR_NAK | sim5_qpc(qp, min_rnr_nak), 0);
	}
	if (!sim5_is_reliable(qp) && sim5_failures[outcome].event)
		return;

	if (outcome == SIM5_DENIED)
		sim5_count(qp, resp_remote_access_errors);
	sim5_reply(qp, 0, psn, sim5_failures[outcome].nak, 0);
	sim5_break_qp(qp, responder->receive.taken ? 0 : sim5_failures[outcome].event);
	if (responder->receive.taken)
		sim5_fail_receive(qp, sim5_failures[outcome].syndrome);
}

static void sim5_serve_again(struct sim5_qp *qp, struct simib_packet *packet,
			     const struct sim5_message *request)
{
	struct sim5_responder *responder = &qp->responder;
	enum sim5_outcome outcome;
	int i;

	sim5_count(qp, duplicate_request);
	if (request->traits & SIM5_READ) {
		outcome = sim5_carry_out(qp, packet, request);
		if (outcome)
			sim5_refuse(qp, request->psn, outcome);
	} else if (request->traits & SIM5_ATOMIC) {
		for (i = 0; i < ARRAY_SIZE(responder->atomics); i++) {
			if (responder->atomics[i].valid && responder->atomics[i].psn == request->psn)
				sim5_reply(qp, SIM5_ATOMIC, request->psn, SIM5_ACK,
					   responder->atomics[i].original);
		}
	} else if (request->wants_ack) {
		sim5_reply(qp, 0, request->psn, SIM5_ACK, 0);
	}
}

/* Returns whether @request is to be served as a new one. */
static bool sim5_is_next(struct sim5_qp *qp, struct simib_packet *packet,
			 const struct sim5_message *request)
{
	struct sim5_responder *responder = &qp->responder;
	s32 ahead = sim5_ahead(request->psn, responder->psn);

	if (!sim5_is_reliable(qp)) {
		if (ahead || request->traits & SIM5_FIRST)
			responder->doing = 0;
		return responder->doing || request->traits & SIM5_FIRST;
	}

	if (ahead < 0) {
		sim5_serve_again(qp, packet, request);
	} else if (ahead > 0 && !responder->refused) {
		sim5_count(qp, out_of_sequence);
		responder->refused = true;
		sim5_reply(qp, 0, responder->psn, SIM5_NAK_SEQUENCE, 0);
	}
	return !ahead;
}

static bool sim5_fits(const struct sim5_qp *qp, const struct sim5_message *request)
{
	u16 doing = qp->responder.doing;

	if (request->traits & SIM5_FIRST ? doing : !(doing & request->traits))
		return false;
	return request->traits & SIM5_LAST ? request->size <= sim5_mtu(qp) :
					     request->size == sim5_mtu(qp);
}

static void sim5_serve(struct sim5_qp *qp, struct sk_buff *skb)
{
	struct sim5_responder *responder = &qp->responder;
	struct simib_packet *packet = simib_packet(skb);
	struct sim5_message request;
	enum sim5_outcome outcome;

	if (!sim5_unpack(skb, &request) || !sim5_is_next(qp, packet, &request))
		return;

	if (request.traits & SIM5_FIRST)
		responder->received = 0;
	outcome = sim5_fits(qp, &request) ? sim5_carry_out(qp, packet, &request) : SIM5_INVALID;
	if (outcome)
		return sim5_refuse(qp, request.psn, outcome);

	responder->refused = false;
	responder->psn = request.psn + (request.traits & SIM5_READ && request.length ?
					DIV_ROUND_UP(request.length, sim5_mtu(qp)) : 1);
	responder->doing = request.traits & SIM5_LAST ? 0 : request.traits & (SIM5_SEND | SIM5_WRITE);
	if (request.traits & SIM5_LAST && !(request.traits & SIM5_ATOMIC))
		responder->msn++;
	if (request.traits & SIM5_LAST && request.traits & (SIM5_SEND | SIM5_IMMEDIATE))
		sim5_complete_receive(qp, packet, &request);
	if (request.wants_ack && request.traits & (SIM5_SEND | SIM5_WRITE))
		sim5_reply(qp, 0, request.psn, SIM5_ACK, 0);
}

static bool sim5_continue_read(struct sim5_qp *qp)
{
	struct sim5_responder *responder = &qp->responder;
	bool last = responder->read.left <= sim5_mtu(qp);
	struct sim5_message response = sim5_response(qp, responder->reading | (last ? SIM5_LAST : 0),
						     responder->read_psn, SIM5_ACK);
	struct sk_buff *skb;

	response.size = min(responder->read.left, sim5_mtu(qp));
	skb = sim5_has_room(qp) ? sim5_pack(&response) : NULL;
	if (!skb)
		return false;

	responder->reading = last ? 0 : SIM5_READ;
	responder->read_psn++;
	if (sim5_reach_remote(qp, &responder->read, response.payload, response.size,
			      MLX5_PERM_REMOTE_READ)) {
		sim5_send(qp, NULL, skb, true);
	} else {
		kfree_skb(skb);
		sim5_refuse(qp, response.psn, SIM5_DENIED);
	}
	return true;
}

static bool sim5_respond_step(struct sim5_qp *qp)
{
	struct sim5_responder *responder = &qp->responder;
	struct sk_buff *skb;

	if (responder->reading)
		return sim5_continue_read(qp);

	skb = __skb_dequeue(&responder->requests);
	if (!skb)
		return false;

	if (!responder->established && sim5_qpc(qp, state) == MLX5_QP_STATE_RTR &&
	    qp->transport != IB_OPCODE_UD)
		sim5_announce_for(&qp->object, MLX5_EVENT_TYPE_COMM_EST);
	responder->established = true;
	sim5_serve(qp, skb);
	consume_skb(skb);
	return true;
}

/* The event comes after the last completion for a request of the SRQ. */
static bool sim5_flush(struct sim5_qp *qp)
{
	struct sim5_responder *responder = &qp->responder;
	bool any = false;

	__skb_queue_purge(&responder->requests);
	for (; sim5_take_receive(qp, NULL); any = true)
		sim5_fail_receive(qp, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	if (!responder->drained && sim5_qpc(qp, rq_type) == MLX5_SRQ_RQ && qp->transport != SIM5_XRC)
		sim5_announce_for(&qp->object, MLX5_EVENT_TYPE_SRQ_LAST_WQE);
	responder->drained = true;
	return any;
}

/* Returns whether it did anything. */
bool sim5_respond(struct sim5_qp *qp)
{
	unsigned int steps = 0;

	while (steps < SIM5_STEPS_A_TURN && sim5_qpc(qp, state) != MLX5_QP_STATE_ERR &&
	       sim5_respond_step(qp))
		steps++;
	return (sim5_qpc(qp, state) == MLX5_QP_STATE_ERR && sim5_flush(qp)) || steps;
}
