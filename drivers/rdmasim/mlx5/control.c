// SPDX-License-Identifier: GPL-2.0
/* The module: a family of the fabric's adapters, and files in debugfs for what only it has. */

#include <linux/debugfs.h>
#include <linux/module.h>

#include "qp.h"

#define SIM5_PREFIX		"mlx5_"

static struct dentry *sim5_dir;
/* Orders the coming and going of Ethernet adapters. The fabric does so for the others. */
static DEFINE_MUTEX(sim5_ethernet_lock);

static void sim5_set_plugged(struct sim5_hca *hca, bool plugged)
{
	mutex_lock(&sim5_lock);
	sim5_power_on(hca);
	hca->plugged = plugged;
	if (hca->port) {
		spin_lock_bh(&simib_lock);
		WRITE_ONCE(hca->port->node->adapter, plugged ? hca : NULL);
		__skb_queue_purge(&hca->inbox);
		kfifo_reset(&hca->port_events);
		spin_unlock_bh(&simib_lock);
	}
	mutex_unlock(&sim5_lock);
}

static int sim5_insert(struct sim5_hca *hca)
{
	int ret;

	sim5_set_plugged(hca, true);
	ret = sim5_add_function(hca);
	if (ret)
		sim5_set_plugged(hca, false);
	return ret;
}

/* The adapter answers until the driver has let go of it, and then says what is left. */
static void sim5_remove(struct sim5_hca *hca)
{
	if (!hca->plugged)
		return;

	sim5_remove_function(hca);
	sim5_set_plugged(hca, false);
}

static int sim5_plug(struct simib_node *node)
{
	struct sim5_hca *hca = &sim5_hcas[node->number];

	hca->port = simib_end_port(node);
	simib_set_dead(hca->port, true);
	return sim5_insert(hca);
}

static void sim5_unplug(struct simib_node *node)
{
	struct sim5_hca *hca = &sim5_hcas[node->number];

	/* IPoIB must know that the link is down, or it waits for a manager that may have gone. */
	simib_set_dead(simib_end_port(node), true);
	sim5_await_port_down(hca);
	sim5_remove(hca);
}

static void sim5_break_cq_and_users(struct sim5_object *cq)
{
	struct sim5_qp *qp;

	sim5_break_cq(cq, MLX5_CQ_ERROR_SYNDROME_CQ_ACCESS_VIOLATION_ERROR);
	list_for_each_entry(qp, &cq->hca->qps, list) {
		if (sim5_qpc(qp, cqn_snd) == cq->number || sim5_qpc(qp, cqn_rcv) == cq->number)
			sim5_break_qp(qp, MLX5_EVENT_TYPE_WQ_CATAS_ERROR);
	}
}

static int sim5_raise(struct simib_node *node, enum ib_event_type type, u32 number)
{
	struct sim5_hca *hca = &sim5_hcas[node->number];
	struct sim5_object *object = NULL;

	mutex_lock(&sim5_lock);
	if (type == IB_EVENT_DEVICE_FATAL)
		sim5_fail(hca);
	else
		object = sim5_find(hca, type == IB_EVENT_CQ_ERR ? SIM5_CQ : SIM5_QP, number);
	if (object && type == IB_EVENT_CQ_ERR)
		sim5_break_cq_and_users(object);
	else if (object)
		sim5_break_qp(to_qp(object), MLX5_EVENT_TYPE_WQ_CATAS_ERROR);
	mutex_unlock(&sim5_lock);
	return object || type == IB_EVENT_DEVICE_FATAL ? 0 : -ENOENT;
}

static void sim5_take_packet(struct simib_node *node, struct sk_buff *skb)
{
	const struct simib_datagram *datagram = simib_datagram(skb);
	struct sim5_hca *hca = node->adapter;

	if (!hca)
		return kfree_skb(skb);
	/* The driver's own agent leaves the headers of its answers empty: it is for sysfs. */
	if (datagram && datagram->mad.mad_hdr.mgmt_class == IB_MGMT_CLASS_PERF_MGMT &&
	    !(datagram->mad.mad_hdr.method & IB_MGMT_METHOD_RESP))
		return simib_answer(hca->port, skb);

	__skb_queue_tail(&hca->inbox, skb);
	sim5_wake();
}

static void sim5_tell(struct simib_node *node, enum ib_event_type type)
{
	sim5_note_port_event(node->adapter, type);
	sim5_wake();
}

static const struct simib_family sim5_family = {
	.prefix = SIM5_PREFIX,
	.most = SIM5_INFINIBAND_ADAPTERS,
	.plug = sim5_plug,
	.unplug = sim5_unplug,
	.raise = sim5_raise,
	.receive = sim5_take_packet,
	.tell = sim5_tell,
};

/* "ADAPTER", and what sim5_plan_fault() takes */
static ssize_t sim5_fault_write(struct file *file, const char __user *from, size_t size,
				loff_t *position)
{
	char line[96] = "", *text = line, *name;
	int ret = -ENODEV, i;

	if (size >= sizeof(line))
		return -E2BIG;
	if (copy_from_user(line, from, size))
		return -EFAULT;

	text = strim(text);
	name = strsep(&text, " ");
	mutex_lock(&sim5_lock);
	for (i = 0; i < SIM5_ADAPTERS; i++) {
		if (!strcmp(sim5_hcas[i].name, name))
			ret = sim5_plan_fault(&sim5_hcas[i], (long)file->private_data, text);
	}
	mutex_unlock(&sim5_lock);
	return ret ?: size;
}

static const struct file_operations sim5_fault_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = sim5_fault_write,
};

static int sim5_objects_show(struct seq_file *out, void *unused)
{
	struct sim5_object *object;
	unsigned long number;
	int i, table;

	mutex_lock(&sim5_lock);
	for (i = 0; i < SIM5_ADAPTERS; i++) {
		for (table = 0; table < SIM5_TABLES; table++) {
			xa_for_each(&sim5_hcas[i].objects[table], number, object)
				seq_printf(out, "%s %s %#x users %u\n", sim5_hcas[i].name,
					   sim5_command_name(object->made_by), object->number,
					   object->users);
		}
	}
	mutex_unlock(&sim5_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(sim5_objects);

static int sim5_ethernet_get(void *unused, u64 *count)
{
	int i;

	*count = 0;
	for (i = SIM5_INFINIBAND_ADAPTERS; i < SIM5_ADAPTERS; i++)
		*count += READ_ONCE(sim5_hcas[i].plugged);
	return 0;
}

static int sim5_ethernet_set(void *unused, u64 count)
{
	struct sim5_hca *hcas = sim5_hcas + SIM5_INFINIBAND_ADAPTERS;
	int ret = 0, i;

	if (count > SIM5_ADAPTERS - SIM5_INFINIBAND_ADAPTERS)
		return -ENOSPC;

	mutex_lock(&sim5_ethernet_lock);
	for (i = 0; !ret && i < SIM5_ADAPTERS - SIM5_INFINIBAND_ADAPTERS; i++) {
		if (i >= count)
			sim5_remove(&hcas[i]);
		else if (!hcas[i].plugged)
			ret = sim5_insert(&hcas[i]);
	}
	mutex_unlock(&sim5_ethernet_lock);
	return ret;
}
DEFINE_DEBUGFS_ATTRIBUTE(sim5_ethernet_fops, sim5_ethernet_get, sim5_ethernet_set, "%llu\n");

static void sim5_unmap_all(void)
{
	int i;

	for (i = 0; i < SIM5_ADAPTERS; i++)
		sim5_unmap(&sim5_hcas[i]);
}

static int __init sim5_init(void)
{
	int ret = 0, i;

	for (i = 0; !ret && i < SIM5_ADAPTERS; i++) {
		sim5_hca_init(&sim5_hcas[i], i);
		snprintf(sim5_hcas[i].name, sizeof(sim5_hcas[i].name), SIM5_PREFIX "%d", i);
		ret = sim5_map(&sim5_hcas[i]);
	}
	ret = ret ?: sim5_engine_start();
	if (ret)
		goto unmap;
	ret = sim5_join_trials();
	if (ret)
		goto stop;
	ret = simib_add_family(&sim5_family);
	if (ret)
		goto leave;

	sim5_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("fail", 0200, sim5_dir, (void *)SIM5_FAILS, &sim5_fault_fops);
	debugfs_create_file("time-out", 0200, sim5_dir, (void *)SIM5_TIMES_OUT, &sim5_fault_fops);
	debugfs_create_file("objects", 0400, sim5_dir, NULL, &sim5_objects_fops);
	debugfs_create_file_unsafe("ethernet", 0600, sim5_dir, NULL, &sim5_ethernet_fops);
	return 0;

leave:
	sim5_leave_trials();
stop:
	sim5_engine_stop();
unmap:
	sim5_unmap_all();
	return ret;
}

static void __exit sim5_exit(void)
{
	debugfs_remove_recursive(sim5_dir);
	sim5_ethernet_set(NULL, 0);
	simib_remove_family(&sim5_family);
	sim5_leave_trials();
	sim5_engine_stop();
	sim5_unmap_all();
}

module_init(sim5_init);
module_exit(sim5_exit);
MODULE_DESCRIPTION("A model of an mlx5 adapter");
MODULE_LICENSE("GPL");
