// SPDX-License-Identifier: GPL-2.0
/* A kernel consumer of the RDMA CM, which a test steers call by call. */

#include <linux/kfifo.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <rdma/rdma_cm_ib.h>

#include "compat.h"
#include "lab_ioctl.h"

#define RESOLVE_TIMEOUT_MS	5000
#define EVENT_TIMEOUT		(30 * HZ)

struct lab_cm {
	struct rdma_cm_id *id;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct rdma_ah_attr peer;
	wait_queue_head_t wait;

	DECLARE_KFIFO(events, struct lab_cm_event, 4);
};

static int lab_cm_handler(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct lab_cm_event seen = { .event = event->event, .status = event->status };
	struct lab_cm *lab = id->context;
	const void *data;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return -ECONNREFUSED;
	if (event->event == RDMA_CM_EVENT_ROUTE_RESOLVED && id->route.path_rec)
		seen.path_sl = id->route.path_rec->sl;
	if (event->event == RDMA_CM_EVENT_ESTABLISHED && id->qp_type == IB_QPT_UD)
		seen.ud_sl = rdma_ah_get_sl(&event->param.ud.ah_attr);

	if (event->event == RDMA_CM_EVENT_REJECTED || event->event == RDMA_CM_EVENT_UNREACHABLE ||
	    event->event == RDMA_CM_EVENT_CONNECT_ERROR) {
		seen.event_data_len = event->param.conn.private_data_len;
		/* The helper must overwrite this. */
		seen.reject_data_len = U8_MAX;
		data = rdma_consumer_reject_data(id, event, &seen.reject_data_len);
		seen.has_reject_data = !!data;
		if (data)
			memcpy(seen.reject_data, data, seen.reject_data_len);
	}

	kfifo_put(&lab->events, seen);
	wake_up(&lab->wait);
	return 0;
}

static int lab_cm_create(struct lab_cm *lab, enum ib_qp_type type, enum rdma_ucm_port_space space)
{
	struct rdma_cm_id *id;

	if (lab->id)
		return -EBUSY;

	id = rdma_create_id(&init_net, lab_cm_handler, lab, space, type);
	if (IS_ERR(id))
		return PTR_ERR(id);
	lab->id = id;
	return 0;
}

static int lab_cm_use_addresses(struct lab_cm *lab, void __user *arg, bool listen)
{
	struct sockaddr_storage both[2];
	struct sockaddr *source = (struct sockaddr *)&both[0];

	static_assert(sizeof(both) == sizeof(struct lab_cm_addresses));
	if (copy_from_user(both, arg, sizeof(both)))
		return -EFAULT;

	if (listen)
		return rdma_bind_addr(lab->id, source) ?: rdma_listen(lab->id, 1);
	return rdma_resolve_addr(lab->id, source->sa_family ? source : NULL,
				 (struct sockaddr *)&both[1], RESOLVE_TIMEOUT_MS);
}

static int lab_cm_set_path(struct lab_cm *lab, u8 sl)
{
	struct sa_path_rec path = { .sl = sl, .mtu = IB_MTU_1024 };

	return rdma_set_ib_path(lab->id, &path);
}

static int lab_cm_make_qp(struct lab_cm *lab)
{
	struct ib_qp_init_attr attr = {
		.qp_type = lab->id->qp_type,
		.cap = { .max_send_wr = 4, .max_recv_wr = 4, .max_send_sge = 1, .max_recv_sge = 1 },
	};
	struct ib_device *device = lab->id->device;

	if (!device || lab->pd)
		return -EINVAL;

	lab->pd = ib_alloc_pd(device, 0);
	if (IS_ERR(lab->pd))
		return PTR_ERR(lab->pd);
	lab->cq = ib_alloc_cq(device, NULL, 16, 0, IB_POLL_WORKQUEUE);
	if (IS_ERR(lab->cq))
		return PTR_ERR(lab->cq);

	attr.send_cq = lab->cq;
	attr.recv_cq = lab->cq;
	return rdma_create_qp(lab->id, lab->pd, &attr);
}

static int lab_cm_connect(struct lab_cm *lab)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 7 };

	return lab_cm_make_qp(lab) ?: rdma_connect(lab->id, &param);
}

static int lab_cm_next_event(struct lab_cm *lab, void __user *arg)
{
	struct lab_cm_event event;

	if (!wait_event_timeout(lab->wait, kfifo_get(&lab->events, &event), EVENT_TIMEOUT))
		return -ETIME;
	return copy_to_user(arg, &event, sizeof(event)) ? -EFAULT : 0;
}

static int lab_cm_query_peer(struct lab_cm *lab)
{
	struct ib_qp_init_attr init_attr;
	struct ib_qp_attr attr = {};
	int ret;

	if (!lab->id->qp)
		return -EINVAL;

	ret = ib_query_qp(lab->id->qp, &attr, IB_QP_AV, &init_attr);
	lab->peer = attr.ah_attr;
	return ret;
}

/* Makes an AH for the connection's peer. Only kernel consumers can query one. */
static int lab_cm_ah_sl(struct lab_cm *lab, u8 sl)
{
	struct rdma_ah_attr attr;
	struct ib_ah *ah;
	int ret;

	ret = lab_cm_query_peer(lab);
	if (ret)
		return ret;

	rdma_ah_set_sl(&lab->peer, sl);
	ah = rdma_create_ah(lab->pd, &lab->peer, RDMA_CREATE_AH_SLEEPABLE);
	if (IS_ERR(ah))
		return PTR_ERR(ah);
	ret = rdma_query_ah(ah, &attr);
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
	return ret ?: rdma_ah_get_sl(&attr);
}

static long lab_cm_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	struct lab_cm *lab = file->private_data;

	if (command == LAB_CM_CREATE)
		return lab_cm_create(lab, arg, arg == IB_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP);
	if (!lab->id)
		return -EINVAL;

	switch (command) {
	case LAB_CM_SET_SL:
		return compat_set_service_level(lab->id, arg);
	case LAB_CM_RESOLVE_ADDR:
	case LAB_CM_LISTEN:
		return lab_cm_use_addresses(lab, (void __user *)arg, command == LAB_CM_LISTEN);
	case LAB_CM_RESOLVE_ROUTE:
		return rdma_resolve_route(lab->id, arg);
	case LAB_CM_SET_PATH:
		return lab_cm_set_path(lab, arg);
	case LAB_CM_CONNECT:
		return lab_cm_connect(lab);
	case LAB_CM_NEXT_EVENT:
		return lab_cm_next_event(lab, (void __user *)arg);
	case LAB_CM_QP_SL:
		return lab_cm_query_peer(lab) ?: rdma_ah_get_sl(&lab->peer);
	case LAB_CM_AH_SL:
		return lab_cm_ah_sl(lab, arg);
	case LAB_CM_PORT:
		return lab->id->port_num;
	}
	return -ENOTTY;
}

static int lab_cm_open(struct inode *inode, struct file *file)
{
	struct lab_cm *lab = kzalloc(sizeof(*lab), GFP_KERNEL);

	if (!lab)
		return -ENOMEM;

	init_waitqueue_head(&lab->wait);
	INIT_KFIFO(lab->events);
	file->private_data = lab;
	return 0;
}

static int lab_cm_release(struct inode *inode, struct file *file)
{
	struct lab_cm *lab = file->private_data;

	if (lab->id && lab->id->qp)
		rdma_destroy_qp(lab->id);
	if (!IS_ERR_OR_NULL(lab->cq))
		ib_free_cq(lab->cq);
	if (!IS_ERR_OR_NULL(lab->pd))
		ib_dealloc_pd(lab->pd);
	if (lab->id)
		rdma_destroy_id(lab->id);
	kfree(lab);
	return 0;
}

static const struct file_operations lab_cm_fops = {
	.owner = THIS_MODULE,
	.open = lab_cm_open,
	.release = lab_cm_release,
	.unlocked_ioctl = lab_cm_ioctl,
};

static struct miscdevice lab_cm_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &lab_cm_fops,
};

module_misc_device(lab_cm_device);
MODULE_DESCRIPTION("An RDMA CM consumer for rdmalab's tests");
MODULE_LICENSE("GPL");
