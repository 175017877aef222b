/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Comes before each of rxe's own files, and points what they expect of
 * Ethernet at the fabric. Names are rebound in place of patching, so that the
 * same few lines serve every kernel and the shipped rdma_rxe stays as it is.
 */
#ifndef _SIMIB_REBIND_H
#define _SIMIB_REBIND_H

#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "multicast.h"
#include "receive.h"
#include "transmit.h"

/* A declaration must be read before its name is rebound. */
#if __has_include("rxe/rxe_ns.h")
#include "rxe/rxe_ns.h"
#endif
#if __has_include("rxe/rxe_sl.h")
#include "rxe/rxe_sl.h"
#endif

/* The module is ours, and is no driver for "rdma link add". */
#undef module_init
#undef module_exit
#undef MODULE_ALIAS_RDMA_LINK
#undef MODULE_DESCRIPTION
#undef MODULE_LICENSE
#define module_init(init)	int simib_transport_init(void) __cold __alias(init)
#define module_exit(exit)	void simib_transport_exit(void) __cold __alias(exit)
#define MODULE_ALIAS_RDMA_LINK(...)
#define MODULE_DESCRIPTION(...)
#define MODULE_LICENSE(...)
#define rdma_link_register(...)
#define rdma_link_unregister(...)
#define ib_unregister_driver(...)

/* There are no sockets, no netdev and no CRC. */
#define ib_device_set_netdev(...)	0
#define rxe_icrc_init(...)		0
#define rxe_namespace_exit(...)
#define rxe_namespace_init(...)		0
#define rxe_net_add(...)		(-EOPNOTSUPP)
#define rxe_net_del(...)
#define rxe_net_exit(...)
#define rxe_net_init(...)		0
#define rxe_parent_name(...)		""
#define rxe_prepare(...)		0
#define rxe_register_notifier(...)	0
#define rxe_set_port_state(...)
#define rxe_sl_init_qp(...)

#define ib_register_device(dev, name, ...)	simib_register_device(dev, name)
#define rxe_ah_chk_attr(owner, attr)		((void)(owner), simib_check_ah_attr(attr))
#define rxe_av_chk_attr				rxe_ah_chk_attr
#define rxe_attach_mcast			simib_attach_mcast
#define rxe_av_to_attr				simib_av_to_attr
#define rxe_detach_mcast			simib_detach_mcast
#define rxe_init_av				simib_init_av
#define rxe_init_packet				simib_init_packet
#define rxe_put_skb				kfree_skb
#define rxe_xmit_packet				simib_xmit_packet

/* To the transport, QP0 is another QP1. */
#define qp_type(qp)			simib_transport_type(qp)
#define wr_opcode_mask(opcode, qp)	simib_wr_opcode_mask(opcode, qp)

#ifdef SIMIB_POOL
/*
 * On InfiniBand, the SA client and IPoIB make and destroy AHs under locks that
 * soft interrupts take. rxe's pools are not locked for that.
 */
#define simib_locked(operation, xa, ...)			\
({								\
	unsigned long flags;					\
	typeof(operation(xa, __VA_ARGS__)) result;		\
								\
	xa_lock_irqsave(xa, flags);				\
	result = operation(xa, __VA_ARGS__);			\
	xa_unlock_irqrestore(xa, flags);			\
	result;							\
})

/* An allocation that may sleep would let the lock go. */
#define xa_alloc_cyclic(xa, id, entry, limit, next, ...) \
	simib_locked(__xa_alloc_cyclic, xa, id, entry, limit, next, GFP_ATOMIC)
#define xa_erase(xa, index)		simib_locked(__xa_erase, xa, index)
#define xa_store(xa, index, entry, ...)	simib_locked(__xa_store, xa, index, entry, GFP_ATOMIC)
#endif

#ifdef SIMIB_RESPONDER
/* Every caller there has the QP by this name. */
#define rxe_cq_post(...)	simib_complete_receive(qp, __VA_ARGS__)
#define skb_peek(queue)		simib_next_request(container_of(queue, struct rxe_qp, req_pkts))

/*
 * rxe reports a QP's last WQE under that QP's lock, and IPoIB answers by posting to it. So the
 * kernel's own consumers get that event from simib_modify_qp() alone.
 */
static inline void simib_responder_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_SRQ_LIMIT_REACHED)
		event->element.srq->event_handler(event, context);
	else if (event->event != IB_EVENT_QP_LAST_WQE_REACHED || event->element.qp->uobject)
		event->element.qp->event_handler(event, context);
}

#define event_handler(...)	event_handler ? simib_responder_event(__VA_ARGS__) : (void)0
#endif

#ifdef SIMIB_REQUESTER
#define mod_timer(timer, when) \
	mod_timer(timer, (when) + ((timer) == &qp->retrans_timer ? READ_ONCE(simib_ack_slack) : 0))
#endif

#endif /* _SIMIB_REBIND_H */
