/* SPDX-License-Identifier: GPL-2.0 */
/* A QP, and the two halves of its transport. */
#ifndef _SIM5_QP_H
#define _SIM5_QP_H

#include "hca.h"
#include "wire.h"

/* A request that has left its send queue */
struct sim5_work {
	struct list_head list;
	u16 counter;
	u8 opcode;		/* MLX5_OPCODE_* */
	u8 syndrome;		/* with which it will fail in its turn */
	u16 traits;		/* none if it sends nothing */
	u32 length;
	u32 psn, packets;
	struct sim5_message headers;
	const struct mlx5_av *av;
	const void *data;	/* the segments after all others */
	u32 data_size;
	bool is_inline;
	struct mlx5_wqe_ctrl_seg control[];	/* and the rest of the WQE */
};

struct sim5_requester {
	struct list_head works;
	unsigned int count;
	u16 fetched, finished;	/* in basic blocks */
	/* The first PSN that is not acknowledged, to be sent next, never sent, and not given out */
	u32 acked, next, unsent, unused;
	u8 retries, rnr_retries;	/* since the last progress */
	bool rewound;
	bool waits;		/* after an RNR NAK */
	ktime_t deadline;	/* zero if there is none */
};

/* A piece of memory that a peer has named */
struct sim5_remote {
	u64 address;
	u32 key, left, pd;
};

struct sim5_responder {
	struct sk_buff_head requests;
	u16 taken;		/* from its own receive queue */
	u32 psn, msn;
	bool refused;		/* it has asked for @psn again */
	bool established, drained;
	u16 doing;		/* SIM5_SEND or SIM5_WRITE, between the packets of one */
	u32 received;
	struct sim5_remote write, read;
	u32 read_psn;
	u16 reading;		/* the traits of the next response, but for SIM5_LAST */
	struct {
		u32 psn;
		bool valid;
		u64 original;
	} atomics[BIT(SIM5_LOG_READS)];
	unsigned int atomic_count;
	struct sim5_receive receive;
};

struct sim5_qp {
	struct sim5_object object;
	struct list_head list;
	u32 context[MLX5_ST_SZ_DW(qpc)];
	u8 transport;		/* the top of its opcodes */
	struct sim5_buffer buffer;
	const __be32 *records;
	struct sk_buff_head in_fabric;
	struct sim5_requester requester;
	struct sim5_responder responder;
};

#define sim5_qpc(qp, field)	MLX5_GET(qpc, (qp)->context, field)
#define sim5_path(qp, field)	sim5_qpc(qp, primary_address_path.field)
#define sim5_count(qp, counter) \
	sim5_count_in(qp, __mlx5_dw_off(query_q_counter_out, counter))

static inline void sim5_count_in(const struct sim5_qp *qp, unsigned int word)
{
	sim5_count_at(qp->object.hca, sim5_qpc(qp, counter_set_id), word);
}

static inline struct sim5_qp *to_qp(struct sim5_object *object)
{
	return container_of(object, struct sim5_qp, object);
}

static inline bool sim5_is_reliable(const struct sim5_qp *qp)
{
	return qp->transport == IB_OPCODE_RC || qp->transport == SIM5_XRC;
}

static inline u32 sim5_mtu(const struct sim5_qp *qp)
{
	return 128 << sim5_qpc(qp, mtu);
}

/* The bytes of its own receive queue, which the send queue follows */
static inline u32 sim5_receive_queue_size(const struct sim5_qp *qp)
{
	if (sim5_qpc(qp, rq_type) != MLX5_NON_ZERO_RQ)
		return 0;
	return 16 << sim5_qpc(qp, log_rq_stride) << sim5_qpc(qp, log_rq_size);
}

static inline struct sim5_access sim5_access_of(const struct sim5_qp *qp, u32 pd, u8 right)
{
	return (struct sim5_access) {
		.hca = qp->object.hca,
		.pd = pd,
		.qpn = qp->object.number,
		.right = right,
		.writes = right & (MLX5_PERM_LOCAL_WRITE | MLX5_PERM_REMOTE_WRITE),
	};
}

/* qp.c */
extern const struct sim5_kind sim5_qps;
u8 sim5_create_qp(struct sim5_command *command);
u8 sim5_modify_qp(struct sim5_command *command);
u8 sim5_query_qp(struct sim5_command *command);
void sim5_break_qp(struct sim5_qp *qp, u8 event);

/* outlet.c */
bool sim5_has_room(struct sim5_qp *qp);
void sim5_send(struct sim5_qp *qp, const struct mlx5_av *av, struct sk_buff *skb, bool paced);
void sim5_report(struct sim5_qp *qp, u32 cqn, struct mlx5_cqe64 *entry, u8 syndrome,
		 bool solicited);

/* multicast.c */
struct sim5_member {
	struct list_head list;
	union ib_gid gid;
	struct sim5_qp *qp;
};

u8 sim5_attach(struct sim5_command *command);
u8 sim5_detach(struct sim5_command *command);
void sim5_detach_all(struct sim5_hca *hca);

/* work.c */
struct sim5_work *sim5_fetch(struct sim5_qp *qp);
u8 sim5_reach_work(const struct sim5_qp *qp, const struct sim5_work *work, u32 offset, void *data,
		   u32 size, u8 right);
void sim5_finish(struct sim5_qp *qp, struct sim5_work *work, u8 syndrome);

/* requester.c */
bool sim5_request(struct sim5_qp *qp, ktime_t now);
void sim5_take_response(struct sim5_qp *qp, const struct sim5_message *response);

/* responder.c */
bool sim5_respond(struct sim5_qp *qp);

/* receive.c */
bool sim5_receive(struct sim5_hca *hca);

#endif /* _SIM5_QP_H */
