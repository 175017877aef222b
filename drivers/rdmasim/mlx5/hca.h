/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A model of an mlx5 adapter, on which the stock driver runs. One thread does
 * all that the adapters do, and holds sim5_lock while it does.
 */
#ifndef _SIM5_HCA_H
#define _SIM5_HCA_H

#include <linux/kfifo.h>
#include <linux/mlx5/cq.h>
#include <linux/mlx5/qp.h>
#include <linux/pci.h>

#include "../ib/fabric.h"
#include "fields.h"
#include "limits.h"

/* Places in the BAR, after the initialization segment */
#define SIM5_MSIX_TABLE		0x3000
#define SIM5_MSIX_PENDING	0x3800
#define SIM5_UARS		0x10000
#define SIM5_MEMIC		0x1c0000
#define SIM5_MEMIC_SIZE		(SIM5_BAR_SIZE - SIM5_MEMIC)

#define SIM5_VECTORS		128
#define SIM5_LOG_OBJECTS	16	/* of most kinds */
#define SIM5_LOG_WORK_QUEUE	15
#define SIM5_LOG_CQ		20
#define SIM5_LOG_EQ		16
#define SIM5_LOG_MESSAGE	30
#define SIM5_LOG_READS		4
#define SIM5_RECEIVE_SEGMENTS	32
#define SIM5_INDIRECTIONS	4
#define SIM5_COUNTER_SETS	255
#define SIM5_COMMAND_MS		10000

/* Numbers of objects, PSNs and the counters of a CQ have 24 bits. */
#define SIM5_MASK		0xffffff
#define SIM5_LAST_SEGMENT_KEY	0x100
#define SIM5_NULL_KEY		0x700

/* An object uses only those of a kind before its own. */
enum sim5_table {
	SIM5_CONTEXT, SIM5_UMEM, SIM5_UAR, SIM5_PD, SIM5_XRCD, SIM5_DOMAIN, SIM5_COUNTERS,
	SIM5_DEVICE_MEMORY, SIM5_EQ, SIM5_CQ, SIM5_KEY, SIM5_SRQ, SIM5_QP, SIM5_RQ, SIM5_RQ_TABLE,
	SIM5_TIR, SIM5_TABLES
};

enum sim5_phase {
	SIM5_DISABLED,
	SIM5_ENABLED,
	SIM5_RUNNING,	/* from INIT_HCA to TEARDOWN_HCA */
};

struct sim5_function {
	struct pci_sysdata system;
	struct pci_bus *bus;
	struct resource window, numbers;
	u8 config[PCI_CFG_SPACE_SIZE], writable[PCI_CFG_SPACE_SIZE];
	DECLARE_BITMAP(pending, SIM5_VECTORS);
};

enum sim5_fault { SIM5_NO_FAULT, SIM5_FAILS, SIM5_TIMES_OUT };

struct sim5_hca {
	char name[IB_DEVICE_NAME_MAX];
	unsigned int number;
	struct simib_port *port;	/* NULL if its port is Ethernet */
	bool plugged;
	enum sim5_phase phase;
	bool said_active;		/* in its last answer to a query of the port */

	struct sim5_function function;
	struct mlx5_init_seg __iomem *registers;
	void __iomem *memic;

	struct mlx5_cmd_layout *queue;
	u32 late_slots;
	unsigned long late_until;
	struct {
		enum sim5_fault kind;
		u16 opcode;
		unsigned int spared;
	} fault;
	u16 doomed;		/* the opcode of the next command that a trial fails */
	bool excused;		/* a fault kept the driver from giving something back */

	struct xarray objects[SIM5_TABLES];
	u32 next_number[SIM5_TABLES];
	struct xarray pages;
	struct sim5_qp *special[2];	/* QP0 and QP1 */
	struct list_head qps;		/* those that are past Init */
	struct list_head cqs;		/* those with entries that nobody has polled */
	struct list_head members;	/* of multicast groups */
	unsigned long tick;

	/* The fabric fills these two, under simib_lock. */
	struct sk_buff_head inbox;
	DECLARE_KFIFO(port_events, u8, 64);
};

struct sim5_object;

struct sim5_kind {
	const char *name;
	enum sim5_table table;
	u32 first, last;
	size_t size;		/* of what starts with a struct sim5_object; 0 if that is all */
	void (*release)(struct sim5_object *object);
};

struct sim5_object {
	struct sim5_hca *hca;
	const struct sim5_kind *kind;
	u32 number;
	u16 made_by;
	unsigned int users;
	struct sim5_object *uses[5];
};

/* @in and @out have room for the command's layouts, even if the driver gave less. */
struct sim5_command {
	struct sim5_hca *hca;
	u16 opcode, modifier;
	void *in, *out;
	u32 in_size, out_size;
	struct sim5_object *object;	/* that it names, or makes */
};

/* A queue in the host's memory */
struct sim5_buffer {
	u64 *pages;
	u32 offset;
	u8 shift;
};

/* Who asks for memory, and for what */
struct sim5_access {
	struct sim5_hca *hca;
	u32 pd, qpn;
	u8 right;		/* MLX5_PERM_* */
	bool writes;
	u8 depth;		/* of keys that lead to keys */
};

struct sim5_key {
	struct sim5_object object;
	u32 context[MLX5_ST_SZ_DW(mkc)];
	void *list;		/* of pages, or of other keys */
	u32 list_size;
};

/* A receive request that has left its queue */
struct sim5_receive {
	bool taken;
	u16 counter;
	u32 cqn, pd;
	u32 tag;		/* by which a completion tells its queue */
	unsigned int count;
	struct mlx5_wqe_data_seg segments[SIM5_RECEIVE_SEGMENTS];
};

/* The distance of two counters of 24 bits */
static inline s32 sim5_ahead(u32 one, u32 other)
{
	return sign_extend32(one - other, 23);
}

/* The host may have freed a doorbell record, and then the adapter still reads it. */
static inline u32 sim5_doorbell(const __be32 *record)
{
	const unsigned long *word = (const void *)PTR_ALIGN_DOWN(record, sizeof(*word));
	union {
		unsigned long word;
		__be32 records[2];
	} both = { READ_ONCE_NOCHECK(*word) };

	/* What the record announces was written before it. */
	dma_rmb();
	return be32_to_cpu(both.records[(const void *)record != word]);
}

extern struct mutex sim5_lock;
extern struct sim5_hca sim5_hcas[SIM5_ADAPTERS];

/* Each function that takes a command returns its status, one of MLX5_CMD_STAT_*. */

/* names.c */
const char *sim5_command_name(u16 opcode);
int sim5_command_called(const char *name);

/* memory.c */
void *sim5_host(u64 address, bool writes);
bool sim5_transfer(u64 address, void *data, size_t size, bool writes);
u8 sim5_buffer_take(struct sim5_buffer *buffer, const struct sim5_command *command,
		    const __be64 *pages, u8 log_page_size, u32 page_offset, u64 size);
void *sim5_buffer_at(const struct sim5_buffer *buffer, u32 offset);
void sim5_buffer_release(struct sim5_buffer *buffer);

/* object.c */
extern const struct sim5_kind sim5_contexts, sim5_umems, sim5_uars, sim5_pds, sim5_xrcds,
	sim5_domains;
void sim5_hca_init(struct sim5_hca *hca, unsigned int number);
void *sim5_find(struct sim5_hca *hca, enum sim5_table table, u32 number);
u8 sim5_make(struct sim5_command *command, const struct sim5_kind *kind);
bool sim5_use(struct sim5_object *user, enum sim5_table table, u32 number);
void sim5_disuse(struct sim5_object *user, enum sim5_table table);
u8 sim5_destroy(struct sim5_object *object);
void sim5_destroy_all(struct sim5_hca *hca, bool leaked);

/* eq.c */
extern const struct sim5_kind sim5_eqs;
u8 sim5_create_eq(struct sim5_command *command);
u8 sim5_query_eq(struct sim5_command *command);
void sim5_post_event(struct sim5_hca *hca, u32 eqn, struct mlx5_eqe *event);
bool sim5_hears(struct sim5_hca *hca, u8 type);
void sim5_announce(struct sim5_hca *hca, struct mlx5_eqe *event);
void sim5_announce_for(const struct sim5_object *queue, u8 type);
void sim5_remind(struct sim5_hca *hca);

/* cq.c */
extern const struct sim5_kind sim5_cqs;
u8 sim5_create_cq(struct sim5_command *command);
u8 sim5_modify_cq(struct sim5_command *command);
u8 sim5_query_cq(struct sim5_command *command);
void sim5_break_cq(struct sim5_object *object, u8 syndrome);
bool sim5_complete(struct sim5_hca *hca, u32 cqn, struct mlx5_cqe64 *entry, bool solicited);
bool sim5_notify(struct sim5_hca *hca);

/* memic.c */
u8 sim5_alloc_memic(struct sim5_command *command);
u8 sim5_dealloc_memic(struct sim5_command *command);
bool sim5_transfer_memic(struct sim5_hca *hca, u64 place, void *data, u32 size, bool writes);

/* key.c */
extern const struct sim5_kind sim5_keys;
u8 sim5_create_key(struct sim5_command *command);
u8 sim5_query_key(struct sim5_command *command);
u8 sim5_query_special_keys(struct sim5_command *command);
bool sim5_reach(struct sim5_access access, u32 key, u64 address, void *data, u32 size);
u8 sim5_reach_list(struct sim5_access access, const struct mlx5_wqe_data_seg *segments,
		   unsigned int count, u64 offset, void *data, u32 size);
bool sim5_invalidate(struct sim5_access access, u32 key);

static inline u32 sim5_segment_size(const struct mlx5_wqe_data_seg *segment)
{
	return be32_to_cpu(segment->byte_count) & ~MLX5_INLINE_SEG ?: SZ_2G;
}

/* umr.c */
u8 sim5_umr(struct sim5_access access, bool privileged, u32 key, const void *request, u32 size);

/* srq.c */
extern const struct sim5_kind sim5_srqs;
u8 sim5_create_rmp(struct sim5_command *command);
u8 sim5_modify_rmp(struct sim5_command *command);
u8 sim5_query_rmp(struct sim5_command *command);
u8 sim5_create_xrc_srq(struct sim5_command *command);
u8 sim5_arm_xrc_srq(struct sim5_command *command);
u8 sim5_query_xrc_srq(struct sim5_command *command);
void sim5_read_receive(struct sim5_receive *receive, const struct sim5_buffer *buffer, u32 offset,
		       u32 size);
bool sim5_xrc_srq(struct sim5_hca *hca, u32 srqn, u32 xrcd, u32 *pd);
bool sim5_take_shared(struct sim5_hca *hca, u32 srqn, struct sim5_receive *receive);

/* counters.c */
extern const struct sim5_kind sim5_counter_sets;
u8 sim5_query_counters(struct sim5_command *command);
void sim5_count_at(struct sim5_hca *hca, u8 set, unsigned int word);

/* port.c */
u8 sim5_query_port(struct sim5_command *command);
u8 sim5_modify_port(struct sim5_command *command);
u8 sim5_query_gid(struct sim5_command *command);
u8 sim5_query_pkey(struct sim5_command *command);
u8 sim5_query_traffic(struct sim5_command *command);
u8 sim5_answer_mad(struct sim5_command *command);
void sim5_say_active(struct sim5_hca *hca, bool active);
void sim5_await_port_down(struct sim5_hca *hca);
void sim5_note_port_event(struct sim5_hca *hca, enum ib_event_type type);
bool sim5_announce_port_events(struct sim5_hca *hca);

/* ethernet.c */
extern const struct sim5_kind sim5_rqs, sim5_rq_tables, sim5_tirs;
u8 sim5_query_ethernet_port(struct sim5_command *command);
u8 sim5_create_rq(struct sim5_command *command);
u8 sim5_modify_rq(struct sim5_command *command);
u8 sim5_create_rq_table(struct sim5_command *command);
u8 sim5_create_tir(struct sim5_command *command);

/* caps.c */
u8 sim5_query_caps(struct sim5_command *command);

/* function.c */
u8 sim5_enable(struct sim5_command *command);
u8 sim5_disable(struct sim5_command *command);
u8 sim5_start(struct sim5_command *command);
u8 sim5_stop(struct sim5_command *command);
u8 sim5_query_issi(struct sim5_command *command);
u8 sim5_set_issi(struct sim5_command *command);
u8 sim5_query_adapter(struct sim5_command *command);
u8 sim5_query_pages(struct sim5_command *command);
u8 sim5_manage_pages(struct sim5_command *command);
void sim5_forget(struct sim5_hca *hca, enum sim5_phase phase);

/* dump.c */
u8 sim5_dump(struct sim5_command *command, void *data);

/* registers.c */
u8 sim5_access_register(struct sim5_command *command);

/* faults.c */
int sim5_plan_fault(struct sim5_hca *hca, enum sim5_fault kind, char *text);
enum sim5_fault sim5_fault_of(struct sim5_hca *hca, u16 opcode);

/* commands.c */
#define SIM5_LARGEST_LAYOUT	SZ_8K
bool sim5_gives_back(const void *in);
u8 sim5_execute(struct sim5_command *command);

/* pci.c */
struct sim5_hca *sim5_hca_of(const struct pci_dev *device);
int sim5_map(struct sim5_hca *hca);
void sim5_unmap(struct sim5_hca *hca);
int sim5_add_function(struct sim5_hca *hca);
void sim5_remove_function(struct sim5_hca *hca);
void sim5_interrupt(struct sim5_hca *hca);

/* trial.c */
int sim5_join_trials(void);
void sim5_leave_trials(void);

/* queue.c */
void sim5_power_on(struct sim5_hca *hca);
void sim5_fail(struct sim5_hca *hca);
u32 sim5_rung(struct sim5_hca *hca);
void sim5_answer(struct sim5_hca *hca, u32 slots);

/* engine.c */
int sim5_engine_start(void);
void sim5_engine_stop(void);
void sim5_wake(void);

#endif /* _SIM5_HCA_H */
