// SPDX-License-Identifier: GPL-2.0
/*
 * Which client serves which device, and why not: a tracepoint for each
 * decision, and the decisions in force in debugfs.
 */

#include <linux/debugfs.h>
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <rdma/ib_verbs.h>

#include "client_log.h"

#define CREATE_TRACE_POINTS
#include <trace/events/rdma_client.h>

struct client_decision {
	struct list_head list;
	struct ib_device *device;
	struct ib_client *client;
	enum ib_client_outcome outcome;
	int error;
};

static const char * const outcome_names[] = {
	[IB_CLIENT_ATTACHED] = "attached",
	[IB_CLIENT_SKIPPED] = "skipped",
	[IB_CLIENT_NO_KVERBS] = "no-kverbs",
	[IB_CLIENT_FAILED] = "failed",
};

static DEFINE_MUTEX(decisions_lock);
static LIST_HEAD(decisions);
static struct dentry *log_dir;

/* NULL stands for any device, or any client. */
static void drop_decisions(struct ib_device *device, struct ib_client *client)
{
	struct client_decision *entry, *next;

	lockdep_assert_held(&decisions_lock);

	list_for_each_entry_safe(entry, next, &decisions, list) {
		if ((device && entry->device != device) ||
		    (client && entry->client != client))
			continue;
		list_del(&entry->list);
		kfree(entry);
	}
}

/* Short of memory the pair goes unlisted, and the decision stands. */
void ib_client_log(struct ib_device *device, struct ib_client *client,
		   enum ib_client_outcome outcome, int error)
{
	struct client_decision *entry;

	trace_rdma_client_decision(device->index, device->name, client->name,
				   outcome_names[outcome], error);

	entry = kmalloc(sizeof(*entry), GFP_KERNEL);

	mutex_lock(&decisions_lock);
	drop_decisions(device, client);
	if (entry) {
		entry->device = device;
		entry->client = client;
		entry->outcome = outcome;
		entry->error = error;
		list_add_tail(&entry->list, &decisions);
	}
	mutex_unlock(&decisions_lock);
}

/* For a device or a client that can get no new partner. The other is NULL. */
void ib_client_log_forget(struct ib_device *device, struct ib_client *client)
{
	mutex_lock(&decisions_lock);
	drop_decisions(device, client);
	mutex_unlock(&decisions_lock);
}

/* Names are free text, so the tabs and newlines in them are escaped. */
static void put_name(struct seq_file *file, const char *name)
{
	seq_escape(file, name ?: "", "\t\n\\");
	seq_putc(file, '\t');
}

static int clients_show(struct seq_file *file, void *unused)
{
	struct client_decision *entry;

	mutex_lock(&decisions_lock);
	list_for_each_entry(entry, &decisions, list) {
		seq_printf(file, "%u\t", entry->device->index);
		put_name(file, entry->device->name);
		put_name(file, entry->client->name);
		seq_printf(file, "%s\t%d\n", outcome_names[entry->outcome],
			   entry->error);
	}
	mutex_unlock(&decisions_lock);

	return 0;
}
DEFINE_SHOW_ATTRIBUTE(clients);

void ib_client_log_init(void)
{
	log_dir = debugfs_create_dir("ib_core", NULL);
	debugfs_create_file("clients", 0400, log_dir, NULL, &clients_fops);
}

void ib_client_log_exit(void)
{
	debugfs_remove_recursive(log_dir);
}
