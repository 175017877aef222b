/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An InfiniBand fabric in memory: nodes, the cables between them, and the
 * agents by which a subnet manager configures them.
 */
#ifndef _SIMIB_FABRIC_H
#define _SIMIB_FABRIC_H

#include <linux/skbuff.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_pack.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#include "limits.h"

#define SIMIB_SLS		16
#define SIMIB_PKEYS		32
#define SIMIB_UNICAST_LIDS	0xc000
#define SIMIB_MULTICAST_LIDS	1024
#define SIMIB_PERMISSIVE_LID	0xffff
#define SIMIB_MASK_WORDS	DIV_ROUND_UP(SIMIB_MAX_PORTS + 1, 16)
#define SIMIB_ENFORCE_INBOUND	0x08
#define SIMIB_ENFORCE_OUTBOUND	0x04
#define SIMIB_PORT_STATE_CHANGE	0x04

/* What an skb starts with. From @opcode on it is the BTH, as on a wire. */
struct simib_packet {
	u16 dlid;
	u16 slid;
	u8 sl;
	bool global;		/* otherwise @grh is zero */
	bool vl15;		/* from QP0 */
	u8 reserved[5];		/* aligns a MAD */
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

enum simib_counter {
	SIMIB_XMIT_WORDS,
	SIMIB_RCV_WORDS,
	SIMIB_XMIT_PACKETS,
	SIMIB_RCV_PACKETS,
	SIMIB_XMIT_DISCARDS,
	SIMIB_XMIT_CONSTRAINT_ERRORS,
	SIMIB_RCV_CONSTRAINT_ERRORS,
	SIMIB_RELAY_ERRORS,
	SIMIB_LINK_DOWNED,
	SIMIB_XMIT_WORDS_SL,
	SIMIB_RCV_WORDS_SL = SIMIB_XMIT_WORDS_SL + SIMIB_SLS,
	SIMIB_COUNTERS = SIMIB_RCV_WORDS_SL + SIMIB_SLS,
};

struct simib_port {
	struct simib_node *node;
	struct simib_port *peer;
	u8 number;
	bool unplugged;		/* by a fault */
	bool disabled;		/* by the subnet manager */
	struct ib_port_info info;
	__be16 pkeys[SIMIB_PKEYS];
	u8 vl_arbitration[2][IB_SMP_DATA_SIZE];
	u8 (*sl_to_vl)[SIMIB_SLS / 2];	/* by the port of entry; 0 in an adapter */
	u64 counters[SIMIB_COUNTERS];
};

struct simib_switch_info {
	__be16 linear_cap;
	__be16 random_cap;
	__be16 multicast_cap;
	__be16 linear_top;
	u8 default_ports[3];
	u8 life_state;
	__be16 lids_per_port;
	__be16 enforcement_cap;
	u8 abilities;
} __packed;

struct simib_tables {
	struct simib_switch_info info;
	u8 unicast[SIMIB_UNICAST_LIDS];
	u16 multicast[SIMIB_MULTICAST_LIDS][SIMIB_MASK_WORDS];
};

/* A switch, or an adapter with one port. Nodes last as long as the module. */
struct simib_node {
	struct list_head list;
	char name[IB_DEVICE_NAME_MAX];
	char description[IB_DEVICE_NODE_DESC_MAX];
	__be64 guid;
	__be64 port_guid;
	__be64 system_guid;
	struct ib_device *ibdev;	/* of an adapter, while it has one */
	struct simib_tables *tables;	/* of a switch */
	struct work_struct trap;
	u8 port_count;
	struct simib_port ports[];	/* an adapter does not use port 0 */
};

/* Protects all that can change in nodes and ports. Taken with bottom halves off. */
extern spinlock_t simib_lock;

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

/* The port that has the node's LID. */
static inline struct simib_port *simib_end_port(struct simib_node *node)
{
	return &node->ports[node->tables ? 0 : 1];
}

static inline enum ib_port_state simib_state(const struct simib_port *port)
{
	return port->info.linkspeed_portstate & 0xf;
}

static inline u16 simib_lid(const struct simib_port *port)
{
	return be16_to_cpu(port->info.lid);
}

static inline u16 simib_path_mask(const struct simib_port *port)
{
	return BIT(port->info.mkeyprot_resv_lmc & 7) - 1;
}

static inline bool simib_owns_lid(const struct simib_port *port, u16 lid)
{
	return lid && (lid & ~simib_path_mask(port)) == simib_lid(port);
}

static inline bool simib_is_multicast(u16 lid)
{
	return lid >= SIMIB_UNICAST_LIDS && lid != SIMIB_PERMISSIVE_LID;
}

/* Two limited members of a partition may not talk. */
static inline bool simib_pkeys_match(__be16 one, __be16 other)
{
	u16 a = be16_to_cpu(one), b = be16_to_cpu(other);

	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

/* mads.c */
struct dentry;
void simib_mads_init(struct dentry *dir);
void simib_mads_exit(void);
bool simib_mad_intercept(struct simib_port *from, struct sk_buff *skb);
void simib_mad_arrived(const struct sk_buff *skb);

/* node.c */
struct simib_node *simib_node_new(unsigned int switch_ports);
void simib_node_free(struct simib_node *node);
void simib_set_state(struct simib_port *port, enum ib_port_state state);
void simib_retrain(struct simib_port *port);
void simib_event(struct simib_node *node, enum ib_event_type type);
int simib_find_pkey(const struct simib_port *port, __be16 pkey);

/* pma.c and sma.c turn a request into its response, and return whether there is one. */
bool simib_pma(struct simib_node *node, struct ib_mad *mad);
bool simib_sma(struct simib_port *entry, struct ib_smp *smp);
void simib_send_trap(struct work_struct *work);

/* receive.c */
void simib_receive(struct ib_device *ibdev, struct sk_buff *skb);

/* route.c */
void simib_send(struct simib_port *from, struct sk_buff *skb);

#endif /* _SIMIB_FABRIC_H */
