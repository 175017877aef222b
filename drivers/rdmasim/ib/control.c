// SPDX-License-Identifier: GPL-2.0
/* The module, and the files in debugfs that build the fabric and break its parts. */

#include <linux/debugfs.h>
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <linux/seq_file.h>

#include "adapter.h"
#include "receive.h"

static struct dentry *simib_dir;

/* Protects the list, the kinds, the other family and the rate. */
static DEFINE_MUTEX(simib_nodes_lock);
static LIST_HEAD(simib_nodes);
static const struct simib_family *simib_other_family;
static u64 simib_rate;

enum { SIMIB_LIVE, SIMIB_INERT, SIMIB_SWITCH };

/* A node's name is that of its kind, and its number among those. */
static struct simib_kind {
	const char *prefix;
	unsigned int most, count;
	struct xarray nodes;
} simib_kinds[] = {
	[SIMIB_LIVE] = { "hca", SIMIB_MAX_LIVE },
	[SIMIB_INERT] = { "ca", SIMIB_MAX_ADAPTERS },
	[SIMIB_SWITCH] = { "sw", SIMIB_MAX_SWITCHES },
};

static struct simib_node *simib_numbered(struct simib_kind *kind, const char *prefix,
					 const char *name)
{
	unsigned int number;

	if (!strstarts(name, prefix) || kstrtouint(name + strlen(prefix), 10, &number))
		return NULL;
	return xa_load(&kind->nodes, number);
}

/* An adapter of the other family has the name of its device too. */
static struct simib_node *simib_find_node(const char *name)
{
	struct simib_node *node = NULL;
	int i;

	lockdep_assert_held(&simib_nodes_lock);

	for (i = 0; !node && i < ARRAY_SIZE(simib_kinds); i++)
		node = simib_numbered(&simib_kinds[i], simib_kinds[i].prefix, name);
	if (node || !simib_other_family)
		return node;

	node = simib_numbered(&simib_kinds[SIMIB_LIVE], simib_other_family->prefix, name);
	return node && node->family == simib_other_family ? node : NULL;
}

/* @text is "NODE:PORT", or the name of an adapter. */
static struct simib_port *simib_find_port(char *text)
{
	struct simib_node *node = text ? simib_find_node(strsep(&text, ":")) : NULL;
	u8 number = 1;

	if (!node || (text ? kstrtou8(text, 10, &number) : !!node->tables))
		return NULL;
	return number && number <= node->port_count ? &node->ports[number] : NULL;
}

/* "PORTS GUID PORT-GUID SYSTEM-GUID DESCRIPTION", with no ports for an adapter */
static int simib_add(char *text, bool live)
{
	u64 guid, port_guid, system_guid;
	struct simib_kind *kind;
	struct simib_node *node;
	unsigned int ports;
	int used = 0, ret;

	if (sscanf(text, "%u %llx %llx %llx %n", &ports, &guid, &port_guid, &system_guid,
		   &used) != 4 || ports > SIMIB_MAX_PORTS)
		return -EINVAL;
	kind = &simib_kinds[ports ? SIMIB_SWITCH : live ? SIMIB_LIVE : SIMIB_INERT];
	if (kind->count == kind->most)
		return -ENOSPC;

	node = simib_node_new(ports);
	if (!node)
		return -ENOMEM;

	INIT_WORK(&node->trap, simib_send_trap);
	node->guid = cpu_to_be64(guid);
	node->port_guid = cpu_to_be64(port_guid);
	node->system_guid = cpu_to_be64(system_guid);
	node->number = kind->count;
	snprintf(node->name, sizeof(node->name), "%s%u", kind->prefix, kind->count);
	if (used)
		memcpy(node->description, text + used,
		       strnlen(text + used, sizeof(node->description)));

	ret = xa_err(xa_store(&kind->nodes, kind->count, node, GFP_KERNEL));
	if (!ret && live && !ports) {
		node->family = simib_other_family && node->number < simib_other_family->most ?
			       simib_other_family : &simib_own_family;
		ret = node->family->plug(node);
	}
	if (ret) {
		cancel_work_sync(&node->trap);
		xa_erase(&kind->nodes, kind->count);
		simib_node_free(node);
		return ret;
	}
	kind->count++;
	list_add_tail(&node->list, &simib_nodes);
	return 0;
}

static int simib_add_node(char *text)
{
	return simib_add(text, true);
}

static int simib_add_inert(char *text)
{
	return simib_add(text, false);
}

/* "PORT PORT", and perhaps the kind of cable */
static int simib_add_cable(char *text)
{
	struct simib_port *one = simib_find_port(strsep(&text, " "));
	struct simib_port *other = simib_find_port(strsep(&text, " "));
	int ret;

	if (!one || !other)
		return -ENODEV;

	spin_lock_bh(&simib_lock);
	ret = simib_plug(one, other, text ?: "4xQDR");
	if (!ret)
		simib_retrain(one);
	spin_unlock_bh(&simib_lock);
	return ret || !simib_rate ? ret : simib_set_rate(&simib_nodes, simib_rate);
}

static int simib_set_unplugged(char *text, bool unplugged)
{
	struct simib_port *port = simib_find_port(text);

	if (!port || !port->peer)
		return -ENODEV;

	spin_lock_bh(&simib_lock);
	if (port->unplugged != unplugged) {
		port->unplugged = unplugged;
		port->peer->unplugged = unplugged;
		simib_retrain(port);
	}
	spin_unlock_bh(&simib_lock);
	return 0;
}

static int simib_link_down(char *text)
{
	return simib_set_unplugged(text, true);
}

static int simib_link_up(char *text)
{
	return simib_set_unplugged(text, false);
}

static struct simib_node *simib_find_live(const char *name)
{
	struct simib_node *node = simib_find_node(name);

	return node && node->family ? node : NULL;
}

static int simib_unplug(char *text)
{
	struct simib_node *node = simib_find_live(text);

	if (!node || !READ_ONCE(node->adapter))
		return -ENODEV;

	node->family->unplug(node);
	return 0;
}

static int simib_replug(char *text)
{
	struct simib_node *node = simib_find_live(text);

	if (!node)
		return -ENODEV;
	if (READ_ONCE(node->adapter))
		return -EEXIST;

	return node->family->plug(node);
}

static const struct {
	const char *name;
	enum ib_event_type type;
} simib_events[] = {
	{ "device-fatal", IB_EVENT_DEVICE_FATAL },
	{ "qp-fatal", IB_EVENT_QP_FATAL },
	{ "cq-error", IB_EVENT_CQ_ERR },
	{ "lid-change", IB_EVENT_LID_CHANGE },
	{ "pkey-change", IB_EVENT_PKEY_CHANGE },
	{ "gid-change", IB_EVENT_GID_CHANGE },
	{ "sm-change", IB_EVENT_SM_CHANGE },
	{ "client-reregister", IB_EVENT_CLIENT_REREGISTER },
};

static int simib_raise_on(struct simib_node *node, enum ib_event_type type, const char *text)
{
	u32 number = 0;

	if (type == IB_EVENT_QP_FATAL || type == IB_EVENT_CQ_ERR)
		return text && !kstrtou32(text, 0, &number) ?
		       node->family->raise(node, type, number) : -EINVAL;
	if (text)
		return -EINVAL;
	if (type == IB_EVENT_DEVICE_FATAL)
		return node->family->raise(node, type, 0);

	spin_lock_bh(&simib_lock);
	simib_event(node, type);
	spin_unlock_bh(&simib_lock);
	return 0;
}

/* "ADAPTER EVENT", and perhaps the number of a QP or a CQ */
static int simib_raise_event(char *text)
{
	struct simib_node *node = simib_find_live(strsep(&text, " "));
	const char *name = strsep(&text, " ");
	int i;

	if (!node || !READ_ONCE(node->adapter))
		return -ENODEV;

	for (i = 0; name && i < ARRAY_SIZE(simib_events); i++) {
		if (!strcmp(name, simib_events[i].name))
			return simib_raise_on(node, simib_events[i].type, text);
	}
	return -EINVAL;
}

static struct simib_command {
	const char *file;
	int (*run)(char *text);
} simib_commands[] = {
	{ "add-node", simib_add_node },
	{ "add-inert", simib_add_inert },
	{ "add-cable", simib_add_cable },
	{ "link-down", simib_link_down },
	{ "link-up", simib_link_up },
	{ "unplug", simib_unplug },
	{ "replug", simib_replug },
	{ "event", simib_raise_event },
};

/* Each call takes one line, so a writer that goes on after a short write can give many. */
static ssize_t simib_command_write(struct file *file, const char __user *from, size_t size,
				   loff_t *position)
{
	const struct simib_command *command = file->private_data;
	char text[160] = "", *end;
	int ret;

	if (copy_from_user(text, from, min(size, sizeof(text) - 1)))
		return -EFAULT;
	end = strchr(text, '\n');
	if (end) {
		*end = '\0';
		size = end + 1 - text;
	} else if (size >= sizeof(text)) {
		return -E2BIG;
	}

	mutex_lock(&simib_nodes_lock);
	ret = command->run(strim(text));
	mutex_unlock(&simib_nodes_lock);
	return ret ?: size;
}

static const struct file_operations simib_command_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.write = simib_command_write,
};

static int simib_nodes_show(struct seq_file *out, void *unused)
{
	struct simib_node *node;

	mutex_lock(&simib_nodes_lock);
	spin_lock_bh(&simib_lock);
	list_for_each_entry(node, &simib_nodes, list)
		seq_printf(out, "%s 0x%016llx lid %u %.*s\n", node->name, be64_to_cpu(node->guid),
			   simib_lid(simib_end_port(node)), (int)sizeof(node->description),
			   node->description);
	spin_unlock_bh(&simib_lock);
	mutex_unlock(&simib_nodes_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(simib_nodes);

static int simib_rate_get(void *unused, u64 *rate)
{
	*rate = READ_ONCE(simib_rate);
	return 0;
}

static int simib_rate_set(void *unused, u64 rate)
{
	int ret;

	if (rate && (rate < SIMIB_MIN_RATE || rate > SIMIB_MAX_RATE))
		return -EINVAL;

	mutex_lock(&simib_nodes_lock);
	ret = simib_set_rate(&simib_nodes, rate);
	if (!ret)
		WRITE_ONCE(simib_rate, rate);
	mutex_unlock(&simib_nodes_lock);
	return ret;
}
DEFINE_DEBUGFS_ATTRIBUTE(simib_rate_fops, simib_rate_get, simib_rate_set, "%llu\n");

/* Its nodes stay, with dead ports. */
static void simib_unplug_family(const struct simib_family *family)
{
	struct simib_node *node;

	list_for_each_entry(node, &simib_nodes, list) {
		if (node->family != family)
			continue;
		family->unplug(node);
		spin_lock_bh(&simib_lock);
		node->family = NULL;
		spin_unlock_bh(&simib_lock);
	}
}

/* For the live nodes that are added from now on. There can be one besides our own. */
int simib_add_family(const struct simib_family *family)
{
	int ret = -EBUSY;

	mutex_lock(&simib_nodes_lock);
	if (!simib_other_family) {
		simib_other_family = family;
		ret = 0;
	}
	mutex_unlock(&simib_nodes_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(simib_add_family);

void simib_remove_family(const struct simib_family *family)
{
	mutex_lock(&simib_nodes_lock);
	simib_unplug_family(family);
	simib_other_family = NULL;
	mutex_unlock(&simib_nodes_lock);
}
EXPORT_SYMBOL_GPL(simib_remove_family);

static int __init simib_init(void)
{
	int ret = -ENOMEM, i;

	simib_root = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(simib_root))
		return PTR_ERR(simib_root);

	simib_netdev = alloc_etherdev(0);
	if (!simib_netdev)
		goto unregister;
	ret = simib_transport_init();
	if (ret)
		goto free;

	for (i = 0; i < ARRAY_SIZE(simib_kinds); i++)
		xa_init(&simib_kinds[i].nodes);
	simib_rate_init();
	simib_edge_init();
	simib_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	simib_capture_init(simib_dir);
	simib_mads_init(simib_dir);
	debugfs_create_u32("active-ports", 0400, simib_dir, &simib_active_ports);
	debugfs_create_file_unsafe("link-rate", 0600, simib_dir, NULL, &simib_rate_fops);
	debugfs_create_file("nodes", 0400, simib_dir, NULL, &simib_nodes_fops);
	for (i = 0; i < ARRAY_SIZE(simib_commands); i++)
		debugfs_create_file(simib_commands[i].file, 0200, simib_dir, &simib_commands[i],
				    &simib_command_fops);
	return 0;

free:
	free_netdev(simib_netdev);
unregister:
	root_device_unregister(simib_root);
	return ret;
}

static void __exit simib_exit(void)
{
	struct simib_node *node, *next;
	int i;

	debugfs_remove_recursive(simib_dir);
	simib_set_rate(&simib_nodes, 0);

	/* Nothing sends after these three steps, and each may give the next one work. */
	simib_unplug_family(&simib_own_family);
	simib_mads_exit();
	list_for_each_entry(node, &simib_nodes, list)
		cancel_work_sync(&node->trap);

	list_for_each_entry_safe(node, next, &simib_nodes, list)
		simib_node_free(node);
	for (i = 0; i < ARRAY_SIZE(simib_kinds); i++)
		xa_destroy(&simib_kinds[i].nodes);
	simib_capture_exit();
	simib_transport_exit();
	free_netdev(simib_netdev);
	root_device_unregister(simib_root);
}

module_init(simib_init);
module_exit(simib_exit);
MODULE_DESCRIPTION("A simulated InfiniBand fabric");
MODULE_LICENSE("GPL");
