/* SPDX-License-Identifier: GPL-2.0 */
/* The transport's headers, apart from the bytes that carry them. */
#ifndef _SIM5_WIRE_H
#define _SIM5_WIRE_H

#include "../ib/packet.h"

#define SIM5_XRC		0xa0

/* What an operation is, and which headers it has */
enum sim5_trait {
	SIM5_FIRST	= BIT(0),
	SIM5_LAST	= BIT(1),
	SIM5_SEND	= BIT(2),
	SIM5_WRITE	= BIT(3),
	SIM5_READ	= BIT(4),
	SIM5_ATOMIC	= BIT(5),
	SIM5_RESPONSE	= BIT(6),
	SIM5_DETH	= BIT(7),
	SIM5_XRCETH	= BIT(8),
	SIM5_RETH	= BIT(9),
	SIM5_ATOMICETH	= BIT(10),
	SIM5_AETH	= BIT(11),
	SIM5_ATOMICACK	= BIT(12),
	SIM5_IMMEDIATE	= BIT(13),
	SIM5_INVALIDATE	= BIT(14),
};

/* The first byte of an AETH */
#define SIM5_ACK		0x1f	/* that counts no credits */
#define SIM5_RNR_NAK		0x20
#define SIM5_NAK		0x60
#define SIM5_NAK_SEQUENCE	0x60
#define SIM5_NAK_INVALID	0x61
#define SIM5_NAK_ACCESS		0x62
#define SIM5_NAK_OPERATION	0x63

struct sim5_message {
	u8 opcode;
	u16 traits;
	bool solicited, wants_ack;
	u32 qpn, psn;
	u64 qkey, source_qpn, srqn;
	u64 address, rkey, length;
	u64 swap, compare;
	u64 aeth, original;
	u64 immediate;		/* or the key to invalidate */
	void *payload;
	u32 size;
};

u16 sim5_traits(u8 opcode);
int sim5_opcode(u8 transport, u16 traits);
struct sk_buff *sim5_pack(struct sim5_message *message);
bool sim5_unpack(const struct sk_buff *skb, struct sim5_message *message);

#endif /* _SIM5_WIRE_H */
