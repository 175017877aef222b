// SPDX-License-Identifier: GPL-2.0
/* Packets, as the InfiniBand specification lays them out. */

#include "wire.h"

#define SIM5_ICRC_SIZE		4
#define SIM5_SOLICITED		0x80
#define SIM5_WANTS_ACK		BIT(31)
#define SIM5_ONLY		(SIM5_FIRST | SIM5_LAST)
#define SIM5_READ_RESPONSE	(SIM5_RESPONSE | SIM5_READ)
#define SIM5_HEADERS \
	(SIM5_DETH | SIM5_XRCETH | SIM5_RETH | SIM5_ATOMICETH | SIM5_AETH | SIM5_ATOMICACK)

static const u16 sim5_operations[32] = {
	[IB_OPCODE_SEND_FIRST] = SIM5_SEND | SIM5_FIRST,
	[IB_OPCODE_SEND_MIDDLE] = SIM5_SEND,
	[IB_OPCODE_SEND_LAST] = SIM5_SEND | SIM5_LAST,
	[IB_OPCODE_SEND_LAST_WITH_IMMEDIATE] = SIM5_SEND | SIM5_LAST | SIM5_IMMEDIATE,
	[IB_OPCODE_SEND_ONLY] = SIM5_SEND | SIM5_ONLY,
	[IB_OPCODE_SEND_ONLY_WITH_IMMEDIATE] = SIM5_SEND | SIM5_ONLY | SIM5_IMMEDIATE,
	[IB_OPCODE_RDMA_WRITE_FIRST] = SIM5_WRITE | SIM5_FIRST | SIM5_RETH,
	[IB_OPCODE_RDMA_WRITE_MIDDLE] = SIM5_WRITE,
	[IB_OPCODE_RDMA_WRITE_LAST] = SIM5_WRITE | SIM5_LAST,
	[IB_OPCODE_RDMA_WRITE_LAST_WITH_IMMEDIATE] = SIM5_WRITE | SIM5_LAST | SIM5_IMMEDIATE,
	[IB_OPCODE_RDMA_WRITE_ONLY] = SIM5_WRITE | SIM5_ONLY | SIM5_RETH,
	[IB_OPCODE_RDMA_WRITE_ONLY_WITH_IMMEDIATE] =
		SIM5_WRITE | SIM5_ONLY | SIM5_RETH | SIM5_IMMEDIATE,
	[IB_OPCODE_RDMA_READ_REQUEST] = SIM5_READ | SIM5_ONLY | SIM5_RETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_FIRST] = SIM5_READ_RESPONSE | SIM5_FIRST | SIM5_AETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_MIDDLE] = SIM5_READ_RESPONSE,
	[IB_OPCODE_RDMA_READ_RESPONSE_LAST] = SIM5_READ_RESPONSE | SIM5_LAST | SIM5_AETH,
	[IB_OPCODE_RDMA_READ_RESPONSE_ONLY] = SIM5_READ_RESPONSE | SIM5_ONLY | SIM5_AETH,
	[IB_OPCODE_ACKNOWLEDGE] = SIM5_RESPONSE | SIM5_AETH,
	[IB_OPCODE_ATOMIC_ACKNOWLEDGE] = SIM5_RESPONSE | SIM5_ATOMIC | SIM5_AETH | SIM5_ATOMICACK,
	[IB_OPCODE_COMPARE_SWAP] = SIM5_ATOMIC | SIM5_ONLY | SIM5_ATOMICETH,
	[IB_OPCODE_FETCH_ADD] = SIM5_ATOMIC | SIM5_ONLY | SIM5_ATOMICETH,
	[IB_OPCODE_SEND_LAST_WITH_INVALIDATE] = SIM5_SEND | SIM5_LAST | SIM5_INVALIDATE,
	[IB_OPCODE_SEND_ONLY_WITH_INVALIDATE] = SIM5_SEND | SIM5_ONLY | SIM5_INVALIDATE,
};

#define SIM5_HEADER(traits, member, size) { traits, offsetof(struct sim5_message, member), size }

/* What may follow the BTH, in this order */
static const struct sim5_header {
	u16 traits;
	u8 member, size;
} sim5_headers[] = {
	SIM5_HEADER(SIM5_DETH, qkey, 4),
	SIM5_HEADER(SIM5_DETH, source_qpn, 4),
	SIM5_HEADER(SIM5_XRCETH, srqn, 4),
	SIM5_HEADER(SIM5_RETH | SIM5_ATOMICETH, address, 8),
	SIM5_HEADER(SIM5_RETH | SIM5_ATOMICETH, rkey, 4),
	SIM5_HEADER(SIM5_RETH, length, 4),
	SIM5_HEADER(SIM5_ATOMICETH, swap, 8),
	SIM5_HEADER(SIM5_ATOMICETH, compare, 8),
	SIM5_HEADER(SIM5_AETH, aeth, 4),
	SIM5_HEADER(SIM5_ATOMICACK, original, 8),
	SIM5_HEADER(SIM5_IMMEDIATE | SIM5_INVALIDATE, immediate, 4),
	{}
};

/* Zero if the transport has no such operation */
u16 sim5_traits(u8 opcode)
{
	u16 traits = sim5_operations[opcode & 0x1f];

	switch (opcode & 0xe0) {
	case IB_OPCODE_RC:
		return traits;
	case SIM5_XRC:
		return !traits || traits & SIM5_RESPONSE ? traits : traits | SIM5_XRCETH;
	case IB_OPCODE_UC:
		return traits & (SIM5_SEND | SIM5_WRITE) && !(traits & SIM5_INVALIDATE) ? traits : 0;
	case IB_OPCODE_UD:
		return (traits & ~SIM5_IMMEDIATE) == (SIM5_SEND | SIM5_ONLY) ? traits | SIM5_DETH : 0;
	default:
		return 0;
	}
}

/* The first that has @traits, whatever its headers are, or -1. */
int sim5_opcode(u8 transport, u16 traits)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(sim5_operations); i++) {
		if ((sim5_traits(transport | i) & ~SIM5_HEADERS) == traits)
			return transport | i;
	}
	return -1;
}

static u32 sim5_headers_size(u16 traits)
{
	const struct sim5_header *header;
	u32 size = sizeof(struct simib_packet);

	for (header = sim5_headers; header->size; header++)
		size += traits & header->traits ? header->size : 0;
	return size;
}

/* Leaves the link's header to the caller, and the payload, to which it points @message. */
struct sk_buff *sim5_pack(struct sim5_message *message)
{
	u32 traits = sim5_traits(message->opcode), pad = -message->size & 3;
	const struct sim5_header *header;
	struct simib_packet *packet;
	struct sk_buff *skb;

	skb = alloc_skb(sim5_headers_size(traits) + message->size + pad + SIM5_ICRC_SIZE,
			GFP_KERNEL);
	if (!skb)
		return NULL;

	packet = skb_put_zero(skb, sizeof(*packet));
	packet->payload = message->size + pad;
	packet->opcode = message->opcode;
	packet->flags = (message->solicited ? SIM5_SOLICITED : 0) | pad << 4;
	packet->qpn = cpu_to_be32(message->qpn & IB_QPN_MASK);
	packet->psn = cpu_to_be32((message->wants_ack ? SIM5_WANTS_ACK : 0) |
				  (message->psn & IB_QPN_MASK));
	for (header = sim5_headers; header->size; header++) {
		__be64 value = cpu_to_be64p((void *)message + header->member);

		if (traits & header->traits)
			skb_put_data(skb, (void *)(&value + 1) - header->size, header->size);
	}
	message->payload = skb_put(skb, message->size);
	skb_put_zero(skb, pad + SIM5_ICRC_SIZE);
	return skb;
}

/* Returns whether @skb has a known opcode, and all the headers for it. */
bool sim5_unpack(const struct sk_buff *skb, struct sim5_message *message)
{
	const struct simib_packet *packet = simib_packet(skb);
	u32 traits = sim5_traits(packet->opcode);
	u32 overhead = sim5_headers_size(traits) + (packet->flags >> 4 & 3) + SIM5_ICRC_SIZE;
	const struct sim5_header *header;

	if (!traits || skb->len < overhead)
		return false;

	*message = (struct sim5_message) {
		.opcode = packet->opcode,
		.traits = traits,
		.solicited = packet->flags & SIM5_SOLICITED,
		.wants_ack = be32_to_cpu(packet->psn) & SIM5_WANTS_ACK,
		.qpn = simib_qpn(packet),
		.psn = be32_to_cpu(packet->psn) & IB_QPN_MASK,
		.payload = skb->data + sizeof(*packet),
		.size = skb->len - overhead,
	};
	for (header = sim5_headers; header->size; header++) {
		__be64 value = 0;

		if (!(traits & header->traits))
			continue;
		memcpy((void *)&value + sizeof(value) - header->size, message->payload,
		       header->size);
		*(u64 *)((void *)message + header->member) = be64_to_cpu(value);
		message->payload += header->size;
	}
	return true;
}
