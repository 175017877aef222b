// SPDX-License-Identifier: GPL-2.0
/* An adapter as the RDMA core sees it. */

#include "adapter.h"
#include "compat.h"
#include "event.h"
#include "receive.h"

/* As an Ethernet MTU, it leaves rxe room for 4096 bytes. */
#define SIMIB_FRAME_SIZE	9000

struct device *simib_root;

static int simib_query_port(struct ib_device *ibdev, u32 number, struct ib_port_attr *attr)
{
	struct simib_port *port = to_adapter(ibdev)->port;
	const struct ib_port_info *info = &port->info;

	spin_lock_bh(&simib_lock);
	attr->state = simib_state(port);
	attr->phys_state = info->portphysstate_linkdown >> 4;
	attr->lid = simib_lid(port);
	attr->lmc = info->mkeyprot_resv_lmc & 7;
	attr->sm_lid = be16_to_cpu(info->sm_lid);
	attr->sm_sl = info->neighbormtu_mastersmsl & 0xf;
	attr->port_cap_flags = be32_to_cpu(info->cap_mask);
	attr->max_mtu = info->inittypereply_mtucap & 0xf;
	attr->active_mtu = info->neighbormtu_mastersmsl >> 4;
	attr->max_vl_num = info->vlcap_inittype >> 4;
	attr->subnet_timeout = info->clientrereg_resv_subnetto & 0x1f;
	attr->bad_pkey_cntr = be16_to_cpu(info->pkey_violations);
	attr->qkey_viol_cntr = be16_to_cpu(info->qkey_violations);
	attr->active_width = info->link_width_active;
	attr->active_speed = min_t(u16, port->speed, IB_SPEED_NDR);
	spin_unlock_bh(&simib_lock);

	attr->max_msg_sz = to_rdev(ibdev)->port.attr.max_msg_sz;
	attr->port_cap_flags2 = SIMIB_CAP_MASK2;
	attr->gid_tbl_len = 1;
	attr->pkey_tbl_len = SIMIB_PKEYS;
	return 0;
}

static int simib_modify_port(struct ib_device *ibdev, u32 number, int mask,
			     struct ib_port_modify *change)
{
	struct simib_port *port = to_adapter(ibdev)->port;

	if (mask & ~IB_PORT_RESET_QKEY_CNTR)
		return -EOPNOTSUPP;

	simib_change_capabilities(port, change->set_port_cap_mask, change->clr_port_cap_mask);
	spin_lock_bh(&simib_lock);
	if (mask)
		port->info.qkey_violations = 0;
	spin_unlock_bh(&simib_lock);
	return 0;
}

static int simib_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	struct simib_node *node = to_adapter(ibdev)->port->node;

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	memcpy(ibdev->node_desc, change->node_desc, sizeof(ibdev->node_desc));
	simib_describe(node, change->node_desc);
	return 0;
}

static int simib_query_gid(struct ib_device *ibdev, u32 number, int index, union ib_gid *gid)
{
	struct simib_port *port = to_adapter(ibdev)->port;

	gid->global.subnet_prefix = READ_ONCE(port->info.gid_prefix);
	gid->global.interface_id = port->node->port_guid;
	return 0;
}

static int simib_query_pkey(struct ib_device *ibdev, u32 number, u16 index, u16 *pkey)
{
	if (index >= SIMIB_PKEYS)
		return -EINVAL;

	*pkey = be16_to_cpu(READ_ONCE(to_adapter(ibdev)->port->pkeys[index]));
	return 0;
}

static int simib_port_immutable(struct ib_device *ibdev, u32 number,
				struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->gid_tbl_len = 1;
	immutable->pkey_tbl_len = SIMIB_PKEYS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

static enum rdma_link_layer simib_link_layer(struct ib_device *ibdev, u32 number)
{
	return IB_LINK_LAYER_INFINIBAND;
}

/* What no agent answers goes on to the core's clients, such as a subnet manager. */
static int simib_process_mad(struct ib_device *ibdev, int flags, u32 number,
			     const struct ib_wc *wc, const struct ib_grh *grh,
			     const struct ib_mad *in, struct ib_mad *out, size_t *out_size,
			     u16 *out_pkey_index)
{
	struct simib_port *port = to_adapter(ibdev)->port;
	bool answered;

	*out = *in;
	spin_lock_bh(&simib_lock);
	answered = simib_sma(port, (struct ib_smp *)out) || simib_pma(port->node, out);
	spin_unlock_bh(&simib_lock);
	return IB_MAD_RESULT_SUCCESS | (answered ? IB_MAD_RESULT_REPLY : 0);
}

/* rxe has no QP0, so it makes a datagram QP, which then gets that number. */
static int simib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr,
			   struct ib_udata *udata)
{
	struct simib_adapter *adapter = to_adapter(ibqp->device);
	struct ib_qp_init_attr datagram = *attr;
	int ret;

	to_simib_qp(to_rqp(ibqp))->node = adapter->port->node;
	if (attr->qp_type != IB_QPT_SMI)
		return adapter->create_qp(ibqp, attr, udata);

	datagram.qp_type = IB_QPT_UD;
	ret = adapter->create_qp(ibqp, &datagram, udata);
	if (ret)
		return ret;

	attr->cap = datagram.cap;
	ibqp->qp_num = 0;
	to_rqp(ibqp)->attr.port_num = attr->port_num;
	WRITE_ONCE(adapter->qp0_index, to_rqp(ibqp)->elem.index);
	return 0;
}

/* A consumer in the kernel drains a QP on an SRQ by this event, which rebind.h holds back. */
static int simib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
			   struct ib_udata *udata)
{
	int ret = to_adapter(ibqp->device)->modify_qp(ibqp, attr, mask, udata);

	if (!ret && (mask & IB_QP_STATE) && attr->qp_state == IB_QPS_ERR && ibqp->srq &&
	    !ibqp->uobject)
		simib_tell_qp(ibqp, IB_EVENT_QP_LAST_WQE_REACHED);
	return ret;
}

static int simib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	simib_close_window(to_rqp(ibqp));
	return to_adapter(ibqp->device)->destroy_qp(ibqp, udata);
}

/*
 * rxe's mappings refer to their context, which an unplugged adapter's programs
 * lose. The pages have references of their own, so the mapping can do without.
 */
static int simib_mmap(struct ib_ucontext *context, struct vm_area_struct *vma)
{
	const struct vm_operations_struct *plain = vma->vm_ops;
	int ret = to_adapter(context->device)->mmap(context, vma);

	if (ret || vma->vm_ops == plain)
		return ret;

	vma->vm_ops->close(vma);
	vma->vm_ops = plain;
	vma->vm_private_data = NULL;
	return 0;
}

/* With this, the core does not wait for programs before it removes the device. */
static void simib_disassociate_ucontext(struct ib_ucontext *context)
{
}

/* Not only on our call: unloading rdma_rxe removes every device with its driver id. */
static void simib_dealloc_driver(struct ib_device *ibdev)
{
	spin_lock_bh(&simib_lock);
	WRITE_ONCE(to_adapter(ibdev)->port->node->adapter, NULL);
	spin_unlock_bh(&simib_lock);
	rxe_dealloc(ibdev);
}

/* rxe has set the device up for Ethernet, and calls this in place of the core. */
int simib_register_device(struct ib_device *ibdev, const char *name)
{
	struct simib_adapter *adapter = to_adapter(ibdev);
	struct simib_node *node = adapter->port->node;
	struct ib_device_attr *attr = &adapter->rxe.attr;

	ibdev->node_guid = node->guid;
	memcpy(ibdev->node_desc, node->description, sizeof(ibdev->node_desc));
	attr->sys_image_guid = node->system_guid;
	attr->max_pkeys = SIMIB_PKEYS;
	attr->kernel_cap_flags &= ~IBK_ALLOW_USER_UNREG;

	adapter->create_qp = ibdev->ops.create_qp;
	adapter->modify_qp = ibdev->ops.modify_qp;
	adapter->destroy_qp = ibdev->ops.destroy_qp;
	adapter->mmap = ibdev->ops.mmap;
	ibdev->ops.create_qp = simib_create_qp;
	ibdev->ops.dealloc_driver = simib_dealloc_driver;
	ibdev->ops.destroy_qp = simib_destroy_qp;
	ibdev->ops.device_group = NULL;
	ibdev->ops.disassociate_ucontext = simib_disassociate_ucontext;
	ibdev->ops.enable_driver = NULL;
	ibdev->ops.get_link_layer = simib_link_layer;
	ibdev->ops.get_port_immutable = simib_port_immutable;
	ibdev->ops.mmap = simib_mmap;
	ibdev->ops.modify_device = simib_modify_device;
	ibdev->ops.modify_port = simib_modify_port;
	ibdev->ops.modify_qp = simib_modify_qp;
	ibdev->ops.process_mad = simib_process_mad;
	ibdev->ops.query_gid = simib_query_gid;
	ibdev->ops.query_pkey = simib_query_pkey;
	ibdev->ops.query_port = simib_query_port;
	ibdev->ops.size_ib_qp = sizeof(struct simib_qp);

	spin_lock_bh(&simib_lock);
	WRITE_ONCE(node->adapter, ibdev);
	spin_unlock_bh(&simib_lock);
	return ib_register_device(ibdev, name, NULL);
}

static int simib_adapter_add(struct simib_node *node)
{
	struct simib_adapter *adapter = ib_alloc_device(simib_adapter, rxe.ib_dev);
	int ret;

	if (!adapter)
		return -ENOMEM;

	adapter->port = simib_end_port(node);
	INIT_LIST_HEAD(&adapter->members);
	adapter->rxe.ib_dev.dev.parent = simib_root;
	ret = compat_rxe_add(&adapter->rxe, SIMIB_FRAME_SIZE, node->name, simib_netdev);
	if (ret)
		ib_dealloc_device(&adapter->rxe.ib_dev);
	else
		simib_set_dead(simib_end_port(node), false);
	return ret;
}

static void simib_adapter_remove(struct simib_node *node)
{
	struct ib_device *ibdev;

	spin_lock_bh(&simib_lock);
	ibdev = node->adapter;
	if (ibdev)
		get_device(&ibdev->dev);
	spin_unlock_bh(&simib_lock);
	if (!ibdev)
		return;

	/* With its link up, IPoIB would wait half a minute for a manager that may have gone. */
	simib_set_dead(simib_end_port(node), true);
	ib_unregister_device(ibdev);
	put_device(&ibdev->dev);
}

static void simib_adapter_receive(struct simib_node *node, struct sk_buff *skb)
{
	simib_deliver_later(node->adapter, skb, simib_receive);
}

const struct simib_family simib_own_family = {
	.most = SIMIB_MAX_LIVE,
	.plug = simib_adapter_add,
	.unplug = simib_adapter_remove,
	.raise = simib_raise,
	.receive = simib_adapter_receive,
	.tell = simib_tell,
};
