/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The records that software RDMA drivers put in RDMA_NLDEV_ATTR_RES_RAW.
 *
 * Numbers are little-endian, addresses are in network order, and no structure
 * has hidden padding. A record only ever grows at its end: read the fields that
 * hdr.length covers and ignore the rest.
 */
#ifndef _UAPI_RDMA_RAW_DUMP_H
#define _UAPI_RDMA_RAW_DUMP_H

#include <linux/types.h>

/* "RDMP". Tells these records from those of hardware drivers. */
#define RDMA_RAW_MAGIC		0x504d4452
#define RDMA_RAW_VERSION	1

enum rdma_raw_driver {
	RDMA_RAW_DRIVER_RXE = 1,
	RDMA_RAW_DRIVER_SIW = 2,
	RDMA_RAW_DRIVER_SIM = 3,	/* rdmasim */
};

enum rdma_raw_kind {
	RDMA_RAW_KIND_QP = 1,
	RDMA_RAW_KIND_CQ = 2,
	RDMA_RAW_KIND_MR = 3,
	RDMA_RAW_KIND_SRQ = 4,
};

struct rdma_raw_hdr {
	__le32 magic;
	__le16 version;
	__u8 driver;		/* enum rdma_raw_driver */
	__u8 kind;		/* enum rdma_raw_kind */
	__le32 id;		/* lqpn, cqn, mrn or srqn of the ordinary dump */
	__le32 length;		/* of the whole record */
};

/* A ring. All zero if the object has no such queue. */
struct rdma_raw_queue {
	__le32 capacity;	/* entries that it can hold */
	__le32 count;		/* entries that it holds now */
	__le32 producer;	/* the slot to be filled next */
	__le32 consumer;	/* the slot to be taken next */
};

enum rdma_raw_cq_notify {
	RDMA_RAW_CQ_NOT_ARMED = 0,
	RDMA_RAW_CQ_ARMED_SOLICITED = 1,
	RDMA_RAW_CQ_ARMED_ANY = 2,
};

/* The same for both drivers. */
struct rdma_raw_cq {
	struct rdma_raw_hdr hdr;
	struct rdma_raw_queue queue;
	__le32 users;		/* send and receive queues that complete here */
	__u8 notify;		/* enum rdma_raw_cq_notify */
	__u8 is_user;
	__u8 reserved[2];
};

/* The same for both drivers. */
struct rdma_raw_mr {
	struct rdma_raw_hdr hdr;
	__le64 iova;		/* 0 for a kernel MR, whose iova is an address */
	__le64 length;
	__le32 lkey;
	__le32 rkey;
	__le32 access;		/* enum ib_uverbs_access_flags */
	__le32 pdn;
	__u8 type;		/* enum rdma_raw_mr_type */
	__u8 valid;		/* the keys may be used */
	__u8 is_user;
	__u8 reserved[5];
};

enum rdma_raw_mr_type {
	RDMA_RAW_MR_OTHER = 0,
	RDMA_RAW_MR_USER = 1,
	RDMA_RAW_MR_DMA = 2,
	RDMA_RAW_MR_FAST_REG = 3,
};

/* The same for both drivers. */
struct rdma_raw_srq {
	struct rdma_raw_hdr hdr;
	struct rdma_raw_queue queue;
	__le32 pdn;
	__le32 users;		/* QPs that receive from it */
	__le32 limit;		/* an event comes below this count; 0 if not armed */
	__u8 max_sge;
	__u8 is_user;
	__u8 reserved[2];
};

/* How the QP record of every driver begins. */
struct rdma_raw_qp {
	struct rdma_raw_hdr hdr;
	struct rdma_raw_queue sq;
	struct rdma_raw_queue rq;	/* all zero with an SRQ */
	__le32 pdn;
	__le32 send_cqn;
	__le32 recv_cqn;
	__le32 access;		/* enum ib_uverbs_access_flags */
	__u8 type;		/* enum ib_uverbs_qp_type; 1 is QP1 */
	__u8 state;		/* as enum ibv_qp_state */
	__u8 port;
	__u8 is_user;
	__u8 has_srq;
	__u8 sq_sig_all;
	__u8 max_send_sge;
	__u8 max_recv_sge;
};

struct rdma_raw_rxe_av {
	__u8 sgid[16];
	__u8 dgid[16];
	__u8 dmac[6];
	__le16 udp_sport;
	__le32 flow_label;
	__u8 sgid_index;
	__u8 hop_limit;
	__u8 traffic_class;
	__u8 sl;
};

/* Why the requester is not sending. */
enum rdma_raw_rxe_wait {
	RDMA_RAW_RXE_WAIT_FENCE = 1 << 0,
	RDMA_RAW_RXE_WAIT_RD_ATOMIC = 1 << 1,	/* too many reads in flight */
	RDMA_RAW_RXE_WAIT_ACK = 1 << 2,		/* too many packets in flight */
	RDMA_RAW_RXE_WAIT_RNR_TIMER = 1 << 3,
	RDMA_RAW_RXE_WAIT_RETRY = 1 << 4,	/* will rewind and send again */
	RDMA_RAW_RXE_WAIT_SKB = 1 << 5,		/* the network stack is full */
	RDMA_RAW_RXE_WAIT_RESENT = 1 << 6,	/* has sent again, and heard nothing new */
};

/* In an opcode field: between messages. */
#define RDMA_RAW_RXE_NO_OPCODE	0xff

struct rdma_raw_rxe_qp {
	struct rdma_raw_qp qp;
	struct rdma_raw_rxe_av av;

	/* As configured */
	__le32 dest_qpn;
	__le32 qkey;
	__le32 mtu;		/* bytes */
	__le16 max_rd_atomic;
	__le16 max_dest_rd_atomic;
	__u8 timeout;
	__u8 retry_cnt;
	__u8 rnr_retry;
	__u8 min_rnr_timer;

	/* The sending side */
	__le32 req_psn;		/* of the next packet */
	__le32 comp_psn;	/* the oldest that is not acknowledged */
	__le32 req_wqe_index;	/* the slot of sq being sent */
	__le32 req_wait;	/* enum rdma_raw_rxe_wait */
	__le32 rd_atomic_left;
	__le32 packets_out;	/* still held by the network stack */
	__le32 acks_queued;	/* received and not yet processed */
	__u8 req_opcode;	/* BTH opcode of the last packet */
	__u8 retry_left;
	__u8 rnr_retry_left;
	__u8 retransmit_armed;

	/* The receiving side */
	__le32 resp_psn;	/* of the packet expected next */
	__le32 resp_ack_psn;
	__le32 resp_msn;
	__le32 resp_resid;	/* bytes left of an RDMA write or read */
	__le32 requests_queued;	/* received and not yet processed */
	__u8 resp_opcode;
	__u8 resp_status;	/* as enum ibv_wc_status */
	__u8 resp_syndrome;	/* of the last AETH */
	__u8 resp_sent_psn_nak;
	__u8 reserved[4];
};

/* siw's own state, finer than rdma_raw_qp.state. */
enum rdma_raw_siw_state {
	RDMA_RAW_SIW_IDLE = 0,
	RDMA_RAW_SIW_RTR = 1,
	RDMA_RAW_SIW_RTS = 2,
	RDMA_RAW_SIW_CLOSING = 3,
	RDMA_RAW_SIW_TERMINATE = 4,
	RDMA_RAW_SIW_ERROR = 5,
};

enum rdma_raw_siw_flags {
	RDMA_RAW_SIW_CRC = 1 << 0,
	RDMA_RAW_SIW_TX_BUSY = 1 << 1,		/* a request is being sent */
	RDMA_RAW_SIW_TX_SUSPENDED = 1 << 2,
	RDMA_RAW_SIW_TX_FENCED = 1 << 3,	/* waits for a read response */
	RDMA_RAW_SIW_RX_SUSPENDED = 1 << 4,
	RDMA_RAW_SIW_TERMINATED = 1 << 5,	/* the term_ fields are valid */
};

/* The TCP connection. IPv4 addresses are mapped; all zero before RTS. */
struct rdma_raw_siw_stream {
	__u8 local_addr[16];
	__u8 remote_addr[16];
	__le16 local_port;
	__le16 remote_port;
};

struct rdma_raw_siw_qp {
	struct rdma_raw_qp qp;
	struct rdma_raw_queue orq;	/* our reads that await a response */
	struct rdma_raw_queue irq;	/* the peer's reads yet to be answered */
	struct rdma_raw_siw_stream stream;
	__le32 flags;		/* enum rdma_raw_siw_flags */

	/* DDP message sequence numbers: iWARP's counterpart of PSNs */
	__le32 tx_send_msn;	/* last sent */
	__le32 tx_read_msn;
	__le32 rx_send_msn;	/* expected next */
	__le32 rx_read_msn;

	__le32 tx_bytes;	/* of the request being sent */
	__le32 tx_bytes_done;
	__le32 rx_bytes_missing;	/* of the frame part being received */
	__u8 siw_state;		/* enum rdma_raw_siw_state */
	__u8 term_layer;	/* of a TERMINATE to be sent: RFC 5040, 4.8 */
	__u8 term_etype;
	__u8 term_ecode;
};

#endif /* _UAPI_RDMA_RAW_DUMP_H */
