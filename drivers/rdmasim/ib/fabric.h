/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An InfiniBand fabric in memory: nodes, the cables between them, and the
 * agents by which a subnet manager configures them.
 */
#ifndef _SIMIB_FABRIC_H
#define _SIMIB_FABRIC_H

#include "link.h"
#include "packet.h"

#define SIMIB_SLS		16
#define SIMIB_PKEYS		32
#define SIMIB_MULTICAST_LIDS	1024
#define SIMIB_NO_PORT		0xff
#define SIMIB_ENFORCE_INBOUND	0x08
#define SIMIB_ENFORCE_OUTBOUND	0x04
#define SIMIB_PORT_STATE_CHANGE	0x04
#define SIMIB_CAP_MASK2 \
	(IB_PORT_LINK_WIDTH_2X_SUP | IB_PORT_LINK_SPEED_HDR_SUP | IB_PORT_LINK_SPEED_NDR_SUP)

/* Forwarding tables are allocated in pieces of so many LIDs, when those are first written. */
#define SIMIB_UNICAST_PIECE	1024
#define SIMIB_MULTICAST_PIECE	32

enum simib_counter {
	SIMIB_XMIT_WORDS,
	SIMIB_RCV_WORDS,
	SIMIB_XMIT_PACKETS,
	SIMIB_RCV_PACKETS,
	SIMIB_EXTENDED_COUNTERS,	/* those above have a second one, of 64 bits */
	SIMIB_XMIT_DISCARDS = SIMIB_EXTENDED_COUNTERS,
	SIMIB_XMIT_CONSTRAINT_ERRORS,
	SIMIB_XMIT_WAIT,
	SIMIB_RCV_ERRORS,
	SIMIB_RCV_CONSTRAINT_ERRORS,
	SIMIB_RELAY_ERRORS,
	SIMIB_VL15_DROPPED,
	SIMIB_LINK_DOWNED,
	SIMIB_XMIT_WORDS_SL,
	SIMIB_RCV_WORDS_SL = SIMIB_XMIT_WORDS_SL + SIMIB_SLS,
	SIMIB_COUNTERS = SIMIB_RCV_WORDS_SL + SIMIB_SLS,
};

struct simib_port {
	struct simib_node *node;
	struct simib_port *peer;
	struct simib_link *link;	/* to the peer, once the fabric has had a rate */
	u32 mbps;		/* of its cable */
	u16 speed;		/* enum ib_port_speed */
	u8 number;
	bool unplugged;		/* by a fault */
	bool disabled;		/* by the subnet manager */
	bool dead;		/* its adapter has failed, or is gone */
	struct ib_port_info info;
	__be16 pkeys[SIMIB_PKEYS];
	struct simib_weight low[SIMIB_ARBITER_ENTRIES], high[SIMIB_ARBITER_ENTRIES];
	u8 (*sl_to_vl)[SIMIB_SLS / 2];	/* by the port of entry; 0 in an adapter */
	u32 counters[SIMIB_COUNTERS];
	u64 extended[SIMIB_EXTENDED_COUNTERS];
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
	/* A piece has a port for each LID. */
	void *unicast[SIMIB_UNICAST_LIDS / SIMIB_UNICAST_PIECE];
	/* A piece has a block for every 16 ports, with a big-endian mask for each LID. */
	void *multicast[SIMIB_MULTICAST_LIDS / SIMIB_MULTICAST_PIECE];
};

struct simib_node;

/* A kind of live adapter. Other nodes have only their agents. */
struct simib_family {
	const char *prefix;	/* of its devices, if they are not named as their nodes are */
	unsigned int most;	/* it gets so many of the first live nodes */
	int (*plug)(struct simib_node *node);
	void (*unplug)(struct simib_node *node);
	/* A fatal error: of the adapter, or of the QP or the CQ that has @number */
	int (*raise)(struct simib_node *node, enum ib_event_type type, u32 number);
	/* These two are called under simib_lock. */
	void (*receive)(struct simib_node *node, struct sk_buff *skb);
	void (*tell)(struct simib_node *node, enum ib_event_type type);
};

/* A switch, or an adapter with one port. Nodes last as long as the module. */
struct simib_node {
	struct list_head list;
	char name[IB_DEVICE_NAME_MAX];
	char description[IB_DEVICE_NODE_DESC_MAX];
	__be64 guid;
	__be64 port_guid;
	__be64 system_guid;
	const struct simib_family *family;	/* of a live adapter */
	void *adapter;		/* the family's own, while it is plugged in; can be read under RCU */
	unsigned int number;	/* among those of its kind */
	struct simib_tables *tables;	/* of a switch */
	struct work_struct trap;
	bool renamed;		/* since its last trap */
	u8 port_count;
	struct simib_port ports[];	/* an adapter does not use port 0 */
};

/* Protects all that can change in nodes, ports and links. Taken with bottom halves off. */
extern spinlock_t simib_lock;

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

/* Two limited members of a partition may not talk. */
static inline bool simib_pkeys_match(__be16 one, __be16 other)
{
	u16 a = be16_to_cpu(one), b = be16_to_cpu(other);

	return (a & 0x7fff) && !((a ^ b) & 0x7fff) && ((a | b) & 0x8000);
}

static inline void simib_count(struct simib_port *port, enum simib_counter counter, u64 amount)
{
	port->counters[counter] = min_t(u64, port->counters[counter] + amount, U32_MAX);
	if (counter < SIMIB_EXTENDED_COUNTERS)
		port->extended[counter] += amount;
}

static inline void simib_discard(struct simib_port *port, enum simib_counter why,
				 struct sk_buff *skb)
{
	simib_count(port, why, 1);
	kfree_skb(skb);
}

struct dentry;

/* node.c */
struct simib_node *simib_node_new(unsigned int switch_ports);
void simib_node_free(struct simib_node *node);
int simib_plug(struct simib_port *one, struct simib_port *other, const char *kind);
void simib_put_state(struct simib_port *port, enum ib_port_state state);
int simib_find_pkey(const struct simib_port *port, __be16 pkey);

/* capture.c */
void simib_capture_init(struct dentry *dir);
void simib_capture_exit(void);
void simib_capture(struct sk_buff *skb, u8 vl);

/* cable.c */
void simib_arrive(struct simib_port *port, struct sk_buff *skb);
struct sk_buff *simib_next_arrival(struct simib_port **port);
void simib_cross(struct simib_port *exit, unsigned int lane, struct sk_buff *skb);
void simib_transmit(struct simib_port *exit, unsigned int entry, struct sk_buff *skb);
void simib_configure_link(struct simib_port *port);

/* state.c */
extern u32 simib_active_ports;
void simib_event(struct simib_node *node, enum ib_event_type type);
void simib_set_state(struct simib_port *port, enum ib_port_state state);
void simib_retrain(struct simib_port *port);
void simib_set_dead(struct simib_port *port, bool dead);

/* pma.c and sma.c turn a request into its response, and return whether there is one. */
bool simib_pma(struct simib_node *node, struct ib_mad *mad);
bool simib_sma(struct simib_port *entry, struct ib_smp *smp);

/* forward.c */
void simib_relay(struct simib_port *entry, unsigned int exit, struct sk_buff *skb);
bool simib_forward(struct simib_port *entry, struct sk_buff *skb);

/* agents.c */
void simib_answer(struct simib_port *entry, struct sk_buff *skb);

/* route.c */
void simib_route(void);
void simib_deliver_later(struct ib_device *ibdev, struct sk_buff *skb,
			 void (*receive)(struct ib_device *ibdev, struct sk_buff *skb));
__releases(&simib_lock)
void simib_unlock_and_deliver(void);
void simib_send(struct simib_port *from, struct sk_buff *skb);

/* rate.c */
extern unsigned long simib_ack_slack;	/* jiffies; zero unless links take time */
void simib_rate_init(void);
int simib_set_rate(struct list_head *nodes, u64 rate);

/* trap.c */
void simib_send_trap(struct work_struct *work);
void simib_change_capabilities(struct simib_port *port, u32 set, u32 clear);
void simib_describe(struct simib_node *node, const char *description);

/* mads.c */
void simib_mads_init(struct dentry *dir);
void simib_mads_exit(void);
bool simib_mad_intercept(struct simib_port *from, struct sk_buff *skb);
void simib_mad_arrived(const struct sk_buff *skb);

/* edge.c */
void simib_edge_init(void);
void simib_count_violation(__be16 *counter);
bool simib_pkey_admits(struct simib_port *port, unsigned int index,
		       const struct simib_packet *packet);
void simib_fill_grh(struct sk_buff *skb, const struct simib_port *port,
		    const struct ib_global_route *route);
void simib_set_lids(struct simib_packet *packet, const struct simib_port *port, u16 dlid,
		    u8 path_bits);
bool simib_leaves(struct simib_port *from, const char *device, u32 qpn, struct sk_buff *skb);
void simib_enter(struct sk_buff *skb, const void *receiver, struct sk_buff_head *packets);

/* control.c */
int simib_add_family(const struct simib_family *family);
void simib_remove_family(const struct simib_family *family);

#endif /* _SIMIB_FABRIC_H */
