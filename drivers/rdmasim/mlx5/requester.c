// SPDX-License-Identifier: GPL-2.0
/* The half of a QP that sends requests, and goes back to the first that was lost. */

#include "qp.h"

#define SIM5_MOST_WORKS		32
#define SIM5_WINDOW		64
#define SIM5_PACKETS_A_TURN	16
#define SIM5_ENDLESS_RNR	7
/* 67 ms. Under emulation a peer is slower than the timeouts that programs ask for. */
#define SIM5_LEAST_TIMEOUT	14
#define SIM5_FENCE_MASK		0xe0

static struct sim5_work *sim5_oldest(struct sim5_qp *qp)
{
	return list_first_entry_or_null(&qp->requester.works, struct sim5_work, list);
}

static bool sim5_has_results(const struct sim5_work *work)
{
	return work->traits & (SIM5_READ | SIM5_ATOMIC);
}

static void sim5_start_timer(struct sim5_qp *qp)
{
	struct sim5_requester *requester = &qp->requester;
	u8 code = sim5_path(qp, ack_timeout);

	requester->waits = false;
	requester->deadline = 0;
	if (code && sim5_ahead(requester->next, requester->acked) > 0)
		requester->deadline = ktime_get() + (4096ULL << max_t(u8, code, SIM5_LEAST_TIMEOUT)) +
				      jiffies_to_nsecs(READ_ONCE(simib_ack_slack));
}

static void sim5_rewind(struct sim5_qp *qp)
{
	qp->requester.next = qp->requester.acked;
	qp->requester.rewound = true;
	sim5_start_timer(qp);
}

static void sim5_retry(struct sim5_qp *qp)
{
	if (qp->requester.retries++ < sim5_qpc(qp, retry_count))
		sim5_rewind(qp);
	else
		sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
}

/* The codes of an RNR NAK go 10, 20, 30, 40, 60, 80 and so on, and zero comes last. */
static u32 sim5_rnr_microseconds(u8 code)
{
	code = code ?: 32;
	return code == 1 ? 10 : (code % 2 ? 15 : 10) << code / 2;
}

static void sim5_wait_for_receiver(struct sim5_qp *qp, u8 code)
{
	struct sim5_requester *requester = &qp->requester;

	sim5_count(qp, rnr_nak_retry_err);
	if (sim5_qpc(qp, rnr_retry) != SIM5_ENDLESS_RNR &&
	    requester->rnr_retries++ >= sim5_qpc(qp, rnr_retry))
		return sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR);

	sim5_rewind(qp);
	requester->retries = 0;
	requester->waits = true;
	requester->deadline = ktime_add_us(ktime_get(), sim5_rnr_microseconds(code));
}

/* The oldest request has got as far as @psn, and is finished if that is its end. */
static void sim5_progress(struct sim5_qp *qp, u32 psn)
{
	struct sim5_requester *requester = &qp->requester;
	struct sim5_work *work = sim5_oldest(qp);
	bool finished = sim5_ahead(psn, work->psn + work->packets) >= 0;

	requester->acked = finished ? work->psn + work->packets : psn;
	if (sim5_ahead(requester->acked, requester->next) > 0)
		requester->next = requester->acked;
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->rewound = false;
	sim5_start_timer(qp);
	if (finished)
		sim5_finish(qp, work, 0);
}

/* The peer has all before @psn. Returns false if that shows a response to be lost. */
static bool sim5_acknowledge_before(struct sim5_qp *qp, u32 psn)
{
	while (sim5_ahead(psn, qp->requester.acked) > 0) {
		if (!sim5_has_results(sim5_oldest(qp))) {
			sim5_progress(qp, psn);
			continue;
		}
		if (!qp->requester.rewound) {
			sim5_count(qp, implied_nak_seq_err);
			sim5_retry(qp);
		}
		return false;
	}
	return true;
}

static u8 sim5_store_result(struct sim5_qp *qp, struct sim5_work *work,
			    const struct sim5_message *response)
{
	u32 offset = sim5_ahead(response->psn, work->psn) * sim5_mtu(qp);
	u64 original = response->original;

	if (!(work->traits & response->traits & (SIM5_READ | SIM5_ATOMIC)))
		return MLX5_CQE_SYNDROME_BAD_RESP_ERR;
	if (work->traits & SIM5_ATOMIC)
		return sim5_reach_work(qp, work, 0, &original, sizeof(original),
				       MLX5_PERM_LOCAL_WRITE);
	if (response->size != min(work->length - offset, sim5_mtu(qp)))
		return MLX5_CQE_SYNDROME_BAD_RESP_ERR;
	return sim5_reach_work(qp, work, offset, response->payload, response->size,
			       MLX5_PERM_LOCAL_WRITE);
}

static void sim5_take_nak(struct sim5_qp *qp, u8 code)
{
	if ((code & SIM5_NAK) == SIM5_RNR_NAK)
		return sim5_wait_for_receiver(qp, code & ~SIM5_NAK);

	switch (code) {
	case SIM5_NAK_SEQUENCE:
		sim5_count(qp, packet_seq_err);
		return sim5_retry(qp);
	case SIM5_NAK_INVALID:
		return sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR);
	case SIM5_NAK_ACCESS:
		return sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR);
	case SIM5_NAK_OPERATION:
		return sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_REMOTE_OP_ERR);
	default:
		return sim5_finish(qp, sim5_oldest(qp), MLX5_CQE_SYNDROME_BAD_RESP_ERR);
	}
}

void sim5_take_response(struct sim5_qp *qp, const struct sim5_message *response)
{
	u8 code = response->aeth >> 24, syndrome;

	if (sim5_ahead(response->psn, qp->requester.acked) < 0 ||
	    sim5_ahead(response->psn, qp->requester.unsent) >= 0 ||
	    !sim5_acknowledge_before(qp, response->psn))
		return;

	if (response->traits & (SIM5_READ | SIM5_ATOMIC)) {
		syndrome = sim5_store_result(qp, sim5_oldest(qp), response);
		if (syndrome)
			sim5_finish(qp, sim5_oldest(qp), syndrome);
		else
			sim5_progress(qp, response->psn + 1);
	} else if (code & SIM5_NAK) {
		sim5_take_nak(qp, code);
	} else {
		sim5_acknowledge_before(qp, response->psn + 1);
	}
}

/* A read asks for all that is left of it. Returns how many PSNs the packet takes. */
static u32 sim5_describe(const struct sim5_qp *qp, const struct sim5_work *work, u32 index,
			 struct sim5_message *request)
{
	u32 offset = index * sim5_mtu(qp), count = 1;
	u16 traits = work->traits;

	*request = work->headers;
	request->psn = work->psn + index;
	request->address += offset;
	request->length = work->length - offset;
	if (sim5_has_results(work))
		count = work->packets - index;
	else
		request->size = min_t(u32, request->length, sim5_mtu(qp));

	if (!index || sim5_has_results(work))
		traits |= SIM5_FIRST;
	if (index + count == work->packets)
		traits |= SIM5_LAST;
	else
		traits &= ~(SIM5_IMMEDIATE | SIM5_INVALIDATE);

	request->opcode = sim5_opcode(qp->transport, traits) +
			  (work->opcode == MLX5_OPCODE_ATOMIC_FA);
	request->solicited = traits & SIM5_LAST && traits & (SIM5_SEND | SIM5_IMMEDIATE) &&
			     work->control->fm_ce_se & MLX5_WQE_CTRL_SOLICITED;
	request->wants_ack = sim5_is_reliable(qp) &&
			     (traits & SIM5_LAST || !(request->psn % SIM5_PACKETS_A_TURN));
	return count;
}

/* A packet for which there is no memory is a lost one. */
static void sim5_send_next(struct sim5_qp *qp, struct sim5_work *work)
{
	struct sim5_requester *requester = &qp->requester;
	u32 index = sim5_ahead(requester->next, work->psn);
	struct sim5_message request;
	u32 count = sim5_describe(qp, work, index, &request);
	struct sk_buff *skb = sim5_pack(&request);

	if (skb)
		work->syndrome = sim5_reach_work(qp, work, index * sim5_mtu(qp), request.payload,
						 request.size, MLX5_PERM_LOCAL_READ);
	if (work->syndrome)
		return kfree_skb(skb);
	if (skb)
		sim5_send(qp, work->av, skb, !sim5_is_reliable(qp));

	requester->next += count;
	if (sim5_ahead(requester->next, requester->unsent) > 0)
		requester->unsent = requester->next;
	if (!sim5_is_reliable(qp))
		sim5_progress(qp, requester->next);
	else if (!requester->deadline)
		sim5_start_timer(qp);
}

static u8 sim5_work_locally(struct sim5_qp *qp, const struct sim5_work *work)
{
	if (work->syndrome || work->opcode == MLX5_OPCODE_NOP)
		return work->syndrome;
	return sim5_umr(sim5_access_of(qp, sim5_qpc(qp, pd), MLX5_PERM_LOCAL_READ),
			sim5_qpc(qp, st) == MLX5_QP_ST_REG_UMR, be32_to_cpu(work->control->umr_mkey),
			work->data, work->data_size);
}

/* What sends nothing is done when all before it are, which is all that a small fence asks. */
static bool sim5_request_step(struct sim5_qp *qp)
{
	struct sim5_requester *requester = &qp->requester;
	unsigned int reads = 0;
	struct sim5_work *work;

	list_for_each_entry(work, &requester->works, list) {
		bool oldest = work == sim5_oldest(qp);

		if (work->syndrome || !work->packets) {
			if (oldest)
				sim5_finish(qp, work, sim5_work_locally(qp, work));
			return oldest;
		}
		reads += sim5_has_results(work);
		if (sim5_ahead(requester->next, work->psn + work->packets) >= 0)
			continue;

		if ((!oldest && (work->control->fm_ce_se & SIM5_FENCE_MASK) >
				MLX5_FENCE_MODE_INITIATOR_SMALL) ||
		    reads > BIT(sim5_qpc(qp, log_sra_max)) ||
		    (sim5_is_reliable(qp) ? sim5_ahead(requester->next, requester->acked) >= SIM5_WINDOW :
					    !sim5_has_room(qp)))
			return false;
		sim5_send_next(qp, work);
		return true;
	}
	return requester->count < SIM5_MOST_WORKS && sim5_fetch(qp);
}

static bool sim5_flush_one(struct sim5_qp *qp)
{
	struct sim5_work *work = sim5_oldest(qp) ?: sim5_fetch(qp);

	if (work)
		sim5_finish(qp, work, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
	return work;
}

static void sim5_check_timer(struct sim5_qp *qp, ktime_t now)
{
	if (!qp->requester.deadline || ktime_before(now, qp->requester.deadline))
		return;
	if (qp->requester.waits)
		return sim5_start_timer(qp);

	sim5_count(qp, local_ack_timeout_err);
	sim5_retry(qp);
}

/* Returns whether it did anything. */
bool sim5_request(struct sim5_qp *qp, ktime_t now)
{
	unsigned int steps = 0;

	if (sim5_qpc(qp, state) == MLX5_QP_STATE_RTS)
		sim5_check_timer(qp, now);
	while (steps < 2 * SIM5_PACKETS_A_TURN && sim5_qpc(qp, state) == MLX5_QP_STATE_RTS &&
	       !qp->requester.waits && sim5_request_step(qp))
		steps++;
	while (sim5_qpc(qp, state) > MLX5_QP_STATE_RTS && sim5_flush_one(qp))
		steps++;
	return steps;
}
