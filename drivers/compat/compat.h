/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between kernels, for the modules that only the lab loads. */
#ifndef _RDMALAB_COMPAT_H
#define _RDMALAB_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/kmsg_dump.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>

#include "probes.h"
#include "old.h"

#ifdef HAVE_U32_PORT
#define compat_port_t		u32
#define COMPAT_MAX_PORTS	U32_MAX
#else
#define compat_port_t		u8
/* Loops over a u8 would never get past 255. */
#define COMPAT_MAX_PORTS	254
#endif

#ifdef HAVE_CREATE_CQ_TAKES_BUNDLE
#define compat_cq_udata		uverbs_attr_bundle
#else
#define compat_cq_udata		ib_udata
#endif

/* The parameters of reg_user_mr() that follow the access flags */
#ifdef HAVE_REG_USER_MR_TAKES_DMAH
#define COMPAT_REG_MR_PARAMETERS	struct ib_dmah *dmah, struct ib_udata *udata
#else
#define COMPAT_REG_MR_PARAMETERS	struct ib_udata *udata
#endif

#ifdef HAVE_KMSG_DUMP_DETAIL
#define compat_dump_detail_t		struct kmsg_dump_detail *
#define compat_dump_reason(detail)	((detail)->reason)
#else
#define compat_dump_detail_t		enum kmsg_dump_reason
#define compat_dump_reason(detail)	(detail)
#endif

/* Copies the newest lines of the kernel's log, each with its priority. */
static inline void compat_dump_log(struct kmsg_dumper *dumper, char *text, size_t size,
				   size_t *length)
{
#ifdef HAVE_KMSG_DUMP_ITER
	struct kmsg_dump_iter iter;

	kmsg_dump_rewind(&iter);
	kmsg_dump_get_buffer(&iter, true, text, size, length);
#else
	/* kmsg_dump() does these two, but an NMI does not come that way. */
	dumper->active = true;
	kmsg_dump_rewind(dumper);
	kmsg_dump_get_buffer(dumper, true, text, size, length);
#endif
}

static inline void compat_hrtimer_setup(struct hrtimer *timer,
					enum hrtimer_restart (*function)(struct hrtimer *),
					clockid_t clock, enum hrtimer_mode mode)
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(timer, function, clock, mode);
#else
	hrtimer_init(timer, clock, mode);
	timer->function = function;
#endif
}

/* Defines operations @name from methods that leave a QP's memory to the core. */
#ifdef HAVE_CORE_ALLOCATES_QP
#define DEFINE_COMPAT_QP_OPS(name, type, create, destroy)		\
const struct ib_device_ops name = {					\
	.create_qp = create,						\
	.destroy_qp = destroy,						\
	INIT_RDMA_OBJ_SIZE(ib_qp, type, ibqp),				\
}
#else
static inline struct ib_qp *
compat_create_qp(size_t size, struct ib_pd *pd, struct ib_qp_init_attr *attr,
		 int (*create)(struct ib_qp *, struct ib_qp_init_attr *, struct ib_udata *))
{
	struct ib_qp *qp = kzalloc(size, GFP_KERNEL);
	int ret;

	if (!qp)
		return ERR_PTR(-ENOMEM);
	qp->device = pd->device;
	qp->pd = pd;
	ret = create(qp, attr, NULL);
	if (!ret)
		return qp;
	kfree(qp);
	return ERR_PTR(ret);
}

static inline int compat_free_qp(struct ib_qp *qp, int ret)
{
	if (!ret)
		kfree(qp);
	return ret;
}

#define DEFINE_COMPAT_QP_OPS(name, type, create, destroy)		\
static struct ib_qp *type##_new(struct ib_pd *pd, struct ib_qp_init_attr *attr, \
				struct ib_udata *udata)			\
{ return compat_create_qp(sizeof(struct type), pd, attr, create); }	\
static int type##_delete(struct ib_qp *qp, struct ib_udata *udata)	\
{ return compat_free_qp(qp, destroy(qp, udata)); }			\
const struct ib_device_ops name = { .create_qp = type##_new, .destroy_qp = type##_delete }
#endif

/* For the InfiniBand fabric, which includes rxe's headers first */
#ifdef RXE_H
static inline int compat_rxe_add(struct rxe_dev *rxe, unsigned int mtu, const char *name,
				 struct net_device *netdev)
{
#ifdef HAVE_RXE_ADD_TAKES_NETDEV
	return rxe_add(rxe, mtu, name, netdev);
#else
	rxe->ndev = netdev;
	return rxe_add(rxe, mtu, name);
#endif
}

#ifdef HAVE_RXE_HAS_SEND_TASK
#define compat_rxe_requester(qp)	(&(qp)->send_task)
#define compat_rxe_responder(qp)	(&(qp)->recv_task)
#else
#define compat_rxe_requester(qp)	(&(qp)->req.task)
#define compat_rxe_responder(qp)	(&(qp)->resp.task)
#endif

static inline void compat_rxe_wake(struct rxe_task *task)
{
#ifdef HAVE_RXE_SCHED_TASK
	rxe_sched_task(task);
#else
	rxe_run_task(task, 1);
#endif
}

/* With tasks of their own for sending and completing, the link ends such a request. */
static inline void compat_rxe_sent_unreliably(struct rxe_qp *qp, struct rxe_send_wqe *wqe)
{
#ifndef HAVE_RXE_HAS_SEND_TASK
	wqe->state = wqe_state_done;
	compat_rxe_wake(&qp->comp.task);
#endif
}
#endif

/* On a stock core the tests must build, and then fail. */
static inline void compat_set_filter(struct ib_client *client,
				     bool (*filter)(struct ib_device *dev))
{
#ifdef HAVE_CLIENT_IS_SUPPORTED
	client->is_supported = filter;
#endif
}

static inline int compat_set_service_level(struct rdma_cm_id *id, u8 sl)
{
#ifdef HAVE_SET_SERVICE_LEVEL
	return rdma_set_service_level(id, sl);
#elif defined(HAVE_SET_SERVICE_LEVEL_RETURNS_VOID)
	rdma_set_service_level(id, sl);
	return 0;
#else
	return -EOPNOTSUPP;
#endif
}

#endif /* _RDMALAB_COMPAT_H */
