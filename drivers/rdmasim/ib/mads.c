// SPDX-License-Identifier: GPL-2.0
/* Counts management packets by kind, and drops or delays them on demand. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/uaccess.h>
#include <rdma/ib_sa.h>

#include "fabric.h"

#define SIMIB_LONGEST_DELAY_MS	60000

static const struct {
	const char *name;
	u8 class;
	u16 attribute;
	bool response;
} simib_kinds[] = {
	{ "path-query", IB_MGMT_CLASS_SUBN_ADM, IB_SA_ATTR_PATH_REC },
	{ "path-reply", IB_MGMT_CLASS_SUBN_ADM, IB_SA_ATTR_PATH_REC, true },
	{ "req", IB_MGMT_CLASS_CM, 0x10 },
	{ "rej", IB_MGMT_CLASS_CM, 0x12 },
	{ "rep", IB_MGMT_CLASS_CM, 0x13 },
	{ "rtu", IB_MGMT_CLASS_CM, 0x14 },
	{ "dreq", IB_MGMT_CLASS_CM, 0x15 },
	{ "drep", IB_MGMT_CLASS_CM, 0x16 },
};

#define SIMIB_PATH_QUERY	0

struct simib_fault {
	bool all;
	u32 countdown;
	u32 delay_ms;	/* zero to drop */
};

/* All under simib_lock */
static struct {
	struct simib_fault fault;
	u64 sent, dropped, delayed;
} simib_mads[ARRAY_SIZE(simib_kinds)];
static struct ib_mad simib_last_query;
static struct sk_buff_head simib_held = SIMIB_EMPTY_QUEUE(simib_held);

/* In the control block of a held skb */
struct simib_hold {
	struct simib_port *from;
	unsigned long until;
};

static struct simib_hold *simib_hold(struct sk_buff *skb)
{
	return (struct simib_hold *)skb->cb;
}

static int simib_kind_of(const struct sk_buff *skb)
{
	const struct simib_datagram *datagram = simib_datagram(skb);
	int kind;

	for (kind = 0; datagram && kind < ARRAY_SIZE(simib_kinds); kind++) {
		const struct ib_mad_hdr *hdr = &datagram->mad.mad_hdr;

		if (hdr->mgmt_class == simib_kinds[kind].class &&
		    be16_to_cpu(hdr->attr_id) == simib_kinds[kind].attribute &&
		    !!(hdr->method & IB_MGMT_METHOD_RESP) == simib_kinds[kind].response)
			return kind;
	}
	return -1;
}

static void simib_release(struct work_struct *work);
static DECLARE_DELAYED_WORK(simib_release_work, simib_release);

/* Looks every tick while anything is held, which is rare and brief. */
static void simib_release(struct work_struct *work)
{
	struct sk_buff *skb, *next;
	struct sk_buff_head due;

	__skb_queue_head_init(&due);
	spin_lock_bh(&simib_lock);
	skb_queue_walk_safe(&simib_held, skb, next) {
		if (time_before(jiffies, simib_hold(skb)->until))
			continue;
		__skb_unlink(skb, &simib_held);
		__skb_queue_tail(&due, skb);
	}
	if (!skb_queue_empty(&simib_held))
		schedule_delayed_work(&simib_release_work, 1);
	spin_unlock_bh(&simib_lock);

	while ((skb = __skb_dequeue(&due)))
		simib_send(simib_hold(skb)->from, skb);
}

/* Returns whether it has taken @skb. */
bool simib_mad_intercept(struct simib_port *from, struct sk_buff *skb)
{
	int kind = simib_kind_of(skb);
	struct simib_fault *fault;
	bool hit;

	if (kind < 0)
		return false;

	fault = &simib_mads[kind].fault;
	spin_lock_bh(&simib_lock);
	simib_mads[kind].sent++;
	hit = fault->all || (fault->countdown && !--fault->countdown);
	if (hit && fault->delay_ms) {
		simib_mads[kind].delayed++;
		simib_hold(skb)->from = from;
		simib_hold(skb)->until = jiffies + msecs_to_jiffies(fault->delay_ms);
		__skb_queue_tail(&simib_held, skb);
		schedule_delayed_work(&simib_release_work, 1);
	} else if (hit) {
		simib_mads[kind].dropped++;
		kfree_skb(skb);
	}
	spin_unlock_bh(&simib_lock);
	return hit;
}

void simib_mad_arrived(const struct sk_buff *skb)
{
	if (simib_kind_of(skb) != SIMIB_PATH_QUERY)
		return;

	spin_lock_bh(&simib_lock);
	simib_last_query = simib_datagram(skb)->mad;
	spin_unlock_bh(&simib_lock);
}

/* "drop KIND N" or "delay KIND N MS", where N may be "all". Returns the kind. */
static int simib_parse_fault(char **word, int count, struct simib_fault *fault)
{
	int kind;

	if (count == 4 && !strcmp(word[0], "delay")) {
		if (kstrtou32(word[3], 10, &fault->delay_ms) || !fault->delay_ms ||
		    fault->delay_ms > SIMIB_LONGEST_DELAY_MS)
			return -EINVAL;
	} else if (count != 3 || strcmp(word[0], "drop")) {
		return -EINVAL;
	}

	fault->all = !strcmp(word[2], "all");
	if (!fault->all && (kstrtou32(word[2], 10, &fault->countdown) || !fault->countdown))
		return -EINVAL;

	for (kind = 0; kind < ARRAY_SIZE(simib_kinds); kind++) {
		if (!strcasecmp(word[1], simib_kinds[kind].name))
			return kind;
	}
	return -EINVAL;
}

static ssize_t simib_faults_write(struct file *file, const char __user *from, size_t size,
				  loff_t *position)
{
	struct simib_fault fault = {};
	char text[64] = "", **word;
	int count, kind, i;
	bool clear;

	if (size >= sizeof(text))
		return -E2BIG;
	if (copy_from_user(text, from, size))
		return -EFAULT;
	word = argv_split(GFP_KERNEL, text, &count);
	if (!word)
		return -ENOMEM;

	clear = count == 1 && !strcmp(word[0], "clear");
	kind = clear ? 0 : simib_parse_fault(word, count, &fault);
	argv_free(word);
	if (kind < 0) {
		pr_warn(KBUILD_MODNAME ": write \"drop KIND N\", \"delay KIND N MS\" or \"clear\"\n");
		return kind;
	}

	spin_lock_bh(&simib_lock);
	for (i = 0; i < ARRAY_SIZE(simib_kinds); i++) {
		if (clear || i == kind)
			simib_mads[i].fault = fault;
	}
	spin_unlock_bh(&simib_lock);
	return size;
}

static int simib_faults_show(struct seq_file *out, void *unused)
{
	int kind;

	spin_lock_bh(&simib_lock);
	for (kind = 0; kind < ARRAY_SIZE(simib_kinds); kind++)
		seq_printf(out, "%s sent %llu dropped %llu delayed %llu\n", simib_kinds[kind].name,
			   simib_mads[kind].sent, simib_mads[kind].dropped,
			   simib_mads[kind].delayed);
	spin_unlock_bh(&simib_lock);
	return 0;
}

static int simib_faults_open(struct inode *inode, struct file *file)
{
	return single_open(file, simib_faults_show, NULL);
}

static const struct file_operations simib_faults_fops = {
	.owner = THIS_MODULE,
	.open = simib_faults_open,
	.read = seq_read,
	.write = simib_faults_write,
	.llseek = seq_lseek,
	.release = single_release,
};

static int simib_last_query_show(struct seq_file *out, void *unused)
{
	spin_lock_bh(&simib_lock);
	seq_write(out, &simib_last_query, sizeof(simib_last_query));
	spin_unlock_bh(&simib_lock);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(simib_last_query);

void simib_mads_init(struct dentry *dir)
{
	debugfs_create_file("faults", 0600, dir, NULL, &simib_faults_fops);
	debugfs_create_file("last-path-query", 0400, dir, NULL, &simib_last_query_fops);
}

/* After the adapters have gone. */
void simib_mads_exit(void)
{
	cancel_delayed_work_sync(&simib_release_work);
	__skb_queue_purge(&simib_held);
}
