// SPDX-License-Identifier: GPL-2.0
/* What a port says about itself. */

#include <rdma/iw_cm.h>

#include "rdmasim.h"

static const struct ib_port_immutable protocols[RDMASIM_KINDS] = {
	[RDMASIM_SWITCHDEV] = { .core_cap_flags = RDMA_CORE_PORT_RAW_PACKET },
	[RDMASIM_ETH] = { .core_cap_flags = RDMA_CORE_PORT_RAW_PACKET, .gid_tbl_len = 1 },
	[RDMASIM_IWARP] = { .core_cap_flags = RDMA_CORE_PORT_IWARP, .gid_tbl_len = 1 },
	[RDMASIM_ROCE] = {
		.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		.gid_tbl_len = 8,
		.pkey_tbl_len = 1,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	},
	[RDMASIM_IB] = {
		.core_cap_flags = RDMA_CORE_PORT_IBA_IB,
		.gid_tbl_len = 1,
		.pkey_tbl_len = 1,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	},
};

static enum rdmasim_kind kind_of(struct ib_device *ibdev, unsigned int port)
{
	return to_sim(ibdev)->spec.kind[port - 1];
}

static int rdmasim_port_immutable(struct ib_device *ibdev, compat_port_t port,
				  struct ib_port_immutable *immutable)
{
	*immutable = protocols[kind_of(ibdev, port)];
	return 0;
}

static enum rdma_link_layer rdmasim_link_layer(struct ib_device *ibdev, compat_port_t port)
{
	return kind_of(ibdev, port) == RDMASIM_IB ? IB_LINK_LAYER_INFINIBAND :
						    IB_LINK_LAYER_ETHERNET;
}

static int rdmasim_query_port(struct ib_device *ibdev, compat_port_t port,
			      struct ib_port_attr *attr)
{
	const struct ib_port_immutable *protocol = &protocols[kind_of(ibdev, port)];
	struct rdmasim_port *state = &to_sim(ibdev)->ports[port - 1];
	bool down = READ_ONCE(state->down);

	attr->state = down ? IB_PORT_DOWN : IB_PORT_ACTIVE;
	attr->phys_state = down ? IB_PORT_PHYS_STATE_DISABLED : IB_PORT_PHYS_STATE_LINK_UP;
	attr->port_cap_flags = READ_ONCE(state->cap_flags);
	attr->gid_tbl_len = protocol->gid_tbl_len;
	attr->pkey_tbl_len = protocol->pkey_tbl_len;
	attr->max_mtu = IB_MTU_4096;
	attr->active_mtu = IB_MTU_1024;
	attr->active_width = IB_WIDTH_4X;
	attr->active_speed = IB_SPEED_EDR;
	if (kind_of(ibdev, port) == RDMASIM_IB) {
		attr->lid = RDMASIM_SM_LID + port;
		attr->sm_lid = RDMASIM_SM_LID;
	}
	return 0;
}

static int rdmasim_modify_port(struct ib_device *ibdev, compat_port_t port, int mask,
			       struct ib_port_modify *change)
{
	struct rdmasim_dev *sim = to_sim(ibdev);
	struct rdmasim_port *state = &sim->ports[port - 1];
	unsigned long flags;

	spin_lock_irqsave(&sim->lock, flags);
	WRITE_ONCE(state->cap_flags,
		   (state->cap_flags | change->set_port_cap_mask) & ~change->clr_port_cap_mask);
	spin_unlock_irqrestore(&sim->lock, flags);
	return 0;
}

static int rdmasim_query_gid(struct ib_device *ibdev, compat_port_t port, int index,
			     union ib_gid *gid)
{
	gid->global.subnet_prefix = cpu_to_be64(0xfe80ULL << 48);
	gid->global.interface_id = ibdev->node_guid | cpu_to_be64(port);
	return 0;
}

static int rdmasim_query_pkey(struct ib_device *ibdev, compat_port_t port, u16 index, u16 *pkey)
{
	if (index >= protocols[kind_of(ibdev, port)].pkey_tbl_len)
		return -EINVAL;

	*pkey = IB_DEFAULT_PKEY_FULL;
	return 0;
}

/* Nobody ever connects. The count lets a test see that a listener got here, and left. */
static int rdmasim_create_listen(struct iw_cm_id *id, int backlog)
{
	atomic_inc(&to_sim(id->device)->listeners);
	return 0;
}

static int rdmasim_destroy_listen(struct iw_cm_id *id)
{
	atomic_dec(&to_sim(id->device)->listeners);
	return 0;
}

const struct ib_device_ops rdmasim_port_ops = {
	.get_link_layer = rdmasim_link_layer,
	.get_port_immutable = rdmasim_port_immutable,
	.iw_create_listen = rdmasim_create_listen,
	.iw_destroy_listen = rdmasim_destroy_listen,
	.modify_port = rdmasim_modify_port,
	.query_gid = rdmasim_query_gid,
	.query_pkey = rdmasim_query_pkey,
	.query_port = rdmasim_query_port,
};

int rdmasim_set_port_down(struct rdmasim_dev *sim, u64 port, bool down)
{
	struct ib_event event = {
		.device = &sim->ibdev,
		.element.port_num = port,
		.event = down ? IB_EVENT_PORT_ERR : IB_EVENT_PORT_ACTIVE,
	};

	if (port < 1 || port > sim->spec.ports)
		return -EINVAL;

	WRITE_ONCE(sim->ports[port - 1].down, down);
	ib_dispatch_event(&event);
	return 0;
}
