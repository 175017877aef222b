// SPDX-License-Identifier: GPL-2.0
/*
 * SMC-R needs two things that the rxe of Linux 6.1 lacks: a query must fill in cur_qp_state,
 * and a CQ that is armed for both kinds of completion must raise its event. While this is
 * loaded, each rxe device has both.
 */

#include <linux/module.h>

#include "compat.h"

static int (*rxe_query_qp)(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			   struct ib_qp_init_attr *init_attr);
static int (*rxe_notify_cq)(struct ib_cq *cq, enum ib_cq_notify_flags flags);

static int lab_smc_query(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			      struct ib_qp_init_attr *init_attr)
{
	int ret = rxe_query_qp(qp, attr, mask, init_attr);

	if (!ret && attr->cur_qp_state == IB_QPS_RESET)
		attr->cur_qp_state = attr->qp_state;
	return ret;
}

static int lab_smc_notify(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	return rxe_notify_cq(cq, flags & IB_CQ_NEXT_COMP ? flags & ~IB_CQ_SOLICITED : flags);
}

static compat_add_t lab_smc_add(struct ib_device *device)
{
	/* A device of rdmasim_ib has a copy of rxe's functions. */
	if (device->ops.driver_id == RDMA_DRIVER_RXE && rdma_protocol_roce(device, 1) &&
	    device->ops.query_qp != lab_smc_query) {
		rxe_query_qp = device->ops.query_qp;
		rxe_notify_cq = device->ops.req_notify_cq;
		device->ops.query_qp = lab_smc_query;
		device->ops.req_notify_cq = lab_smc_notify;
	}
	return compat_add_result(0);
}

static void lab_smc_remove(struct ib_device *device, void *data)
{
	if (device->ops.query_qp != lab_smc_query)
		return;
	device->ops.query_qp = rxe_query_qp;
	device->ops.req_notify_cq = rxe_notify_cq;
}

static struct ib_client lab_smc_client = {
	.name = KBUILD_MODNAME,
	.add = lab_smc_add,
	.remove = lab_smc_remove,
};

static int __init lab_smc_init(void)
{
	return ib_register_client(&lab_smc_client);
}

static void __exit lab_smc_exit(void)
{
	ib_unregister_client(&lab_smc_client);
}

module_init(lab_smc_init);
module_exit(lab_smc_exit);
MODULE_DESCRIPTION("Lets SMC-R run on an older rxe for rdmalab");
MODULE_LICENSE("GPL");
