/* SPDX-License-Identifier: GPL-2.0 */
/* A packet in an skb. */
#ifndef _SIMIB_PACKET_H
#define _SIMIB_PACKET_H

#include <linux/skbuff.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define SIMIB_UNICAST_LIDS	0xc000
#define SIMIB_PERMISSIVE_LID	0xffff
#define SIMIB_VL15		15

/* For a static queue that needs no lock of its own */
#define SIMIB_EMPTY_QUEUE(name) \
	{ .next = (struct sk_buff *)&(name), .prev = (struct sk_buff *)&(name) }

/* What an skb starts with. From @opcode on it is the BTH, as on a wire. */
struct simib_packet {
	u16 dlid;
	u16 slid;
	u8 sl;
	bool global;		/* otherwise @grh is zero */
	bool vl15;		/* from QP0 */
	bool captured;
	u16 payload;		/* the bytes that count against the MTU */
	u8 reserved[2];		/* aligns a MAD */
	struct ib_grh grh;
	u8 opcode;
	u8 flags;
	__be16 pkey;
	__be32 qpn;
	__be32 psn;
} __packed;

#define SIMIB_LINK_HEADER	offsetof(struct simib_packet, opcode)

struct simib_datagram {
	struct simib_packet packet;
	__be32 qkey;
	__be32 source_qpn;
	union {
		struct ib_mad mad;
		struct ib_smp smp;
	};
	__be32 icrc;
} __packed;

static inline struct simib_packet *simib_packet(const struct sk_buff *skb)
{
	return (struct simib_packet *)skb->data;
}

static inline u32 simib_qpn(const struct simib_packet *packet)
{
	return be32_to_cpu(packet->qpn) & IB_QPN_MASK;
}

/* NULL unless @skb is a whole MAD for QP0 or QP1. */
static inline struct simib_datagram *simib_datagram(const struct sk_buff *skb)
{
	struct simib_packet *packet = simib_packet(skb);

	if (packet->opcode != IB_OPCODE_UD_SEND_ONLY || simib_qpn(packet) != !packet->vl15 ||
	    skb->len != sizeof(struct simib_datagram))
		return NULL;
	return container_of(packet, struct simib_datagram, packet);
}

static inline bool simib_is_multicast(u16 lid)
{
	return lid >= SIMIB_UNICAST_LIDS && lid != SIMIB_PERMISSIVE_LID;
}

static inline bool simib_is_reliable(const struct simib_packet *packet)
{
	return (packet->opcode & 0xe0) == IB_OPCODE_RC;
}

/* On a wire, from the LRH to the ICRC */
static inline u32 simib_wire_bytes(const struct sk_buff *skb)
{
	return IB_LRH_BYTES + (simib_packet(skb)->global ? IB_GRH_BYTES : 0) + skb->len -
	       SIMIB_LINK_HEADER;
}

#endif /* _SIMIB_PACKET_H */
