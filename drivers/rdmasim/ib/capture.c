// SPDX-License-Identifier: GPL-2.0
/*
 * Packets as a pcap file, which a reader drains from debugfs. Each is in an ERF
 * record, since Wireshark does not read pcap's own link type for InfiniBand.
 */

#include <linux/debugfs.h>
#include <linux/kfifo.h>
#include <linux/vmalloc.h>

#include "fabric.h"

#define SIMIB_CAPTURE_BYTES	SZ_32M
#define SIMIB_PCAP_NS_MAGIC	0xa1b23c4d
#define SIMIB_LINKTYPE_ERF	197
#define SIMIB_ERF_INFINIBAND	21
#define SIMIB_ERF_VARYING	0x04
#define SIMIB_NEXT_IS_BTH	2
#define SIMIB_NEXT_IS_GRH	3
#define SIMIB_ICRC_BYTES	4
#define SIMIB_VCRC_BYTES	2

struct simib_pcap_header {
	u32 magic;
	u16 major, minor;
	u32 reserved[2];
	u32 longest;
	u32 link_type;
};

struct simib_pcap_record {
	u32 seconds, nanoseconds;
	u32 saved, length;
	struct {
		__le32 fraction, seconds;
		u8 type, flags;
		__be16 length, lost, wire_length;
	} erf;
	/* The LRH */
	u8 vl_version;
	u8 sl_next;
	__be16 dlid, words, slid;
};

/* Filled under simib_lock, and drained under the mutex */
static DECLARE_KFIFO_PTR(simib_captured, u8);
static DEFINE_MUTEX(simib_reader_lock);
static void *simib_capture_buffer;
static u64 simib_capture_lost;

/* Each packet is saved once, at the first port that sends it. Both CRCs are zero. */
void simib_capture(struct sk_buff *skb, u8 vl)
{
	static const u8 crcs[SIMIB_ICRC_BYTES + SIMIB_VCRC_BYTES];
	struct simib_packet *packet = simib_packet(skb);
	u32 length = simib_wire_bytes(skb) + SIMIB_VCRC_BYTES;
	struct simib_pcap_record record;
	struct timespec64 now;

	if (!simib_capture_buffer || packet->captured)
		return;

	packet->captured = true;
	if (kfifo_avail(&simib_captured) < sizeof(record) + length) {
		simib_capture_lost++;
		return;
	}

	ktime_get_real_ts64(&now);
	record = (struct simib_pcap_record) {
		.seconds = now.tv_sec,
		.nanoseconds = now.tv_nsec,
		.saved = sizeof(record.erf) + length,
		.length = sizeof(record.erf) + length,
		.erf = {
			.fraction = cpu_to_le32(div_u64((u64)now.tv_nsec << 32, NSEC_PER_SEC)),
			.seconds = cpu_to_le32(now.tv_sec),
			.type = SIMIB_ERF_INFINIBAND,
			.flags = SIMIB_ERF_VARYING,
			.length = cpu_to_be16(sizeof(record.erf) + length),
			.wire_length = cpu_to_be16(length),
		},
		.vl_version = (packet->vl15 ? SIMIB_VL15 : vl) << 4,
		.sl_next = packet->sl << 4 | (packet->global ? SIMIB_NEXT_IS_GRH : SIMIB_NEXT_IS_BTH),
		.dlid = cpu_to_be16(packet->dlid),
		.words = cpu_to_be16(length / 4),
		.slid = cpu_to_be16(packet->slid),
	};
	kfifo_in(&simib_captured, (u8 *)&record, sizeof(record));
	kfifo_in(&simib_captured, (u8 *)&packet->grh, packet->global ? sizeof(packet->grh) : 0);
	kfifo_in(&simib_captured, skb->data + SIMIB_LINK_HEADER,
		 skb->len - SIMIB_LINK_HEADER - SIMIB_ICRC_BYTES);
	kfifo_in(&simib_captured, crcs, sizeof(crcs));
}

/* Whatever is written starts the capture, which then lasts as long as the module. */
static ssize_t simib_capture_write(struct file *file, const char __user *from, size_t size,
				   loff_t *position)
{
	static const struct simib_pcap_header header = {
		.magic = SIMIB_PCAP_NS_MAGIC,
		.major = 2,
		.minor = 4,
		.longest = U16_MAX,
		.link_type = SIMIB_LINKTYPE_ERF,
	};
	void *buffer = vmalloc(SIMIB_CAPTURE_BYTES);

	if (!buffer)
		return -ENOMEM;

	mutex_lock(&simib_reader_lock);
	spin_lock_bh(&simib_lock);
	if (!simib_capture_buffer && !kfifo_init(&simib_captured, buffer, SIMIB_CAPTURE_BYTES)) {
		kfifo_in(&simib_captured, (const u8 *)&header, sizeof(header));
		swap(simib_capture_buffer, buffer);
	}
	spin_unlock_bh(&simib_lock);
	mutex_unlock(&simib_reader_lock);

	vfree(buffer);
	return buffer ? -EBUSY : size;
}

/* It does not wait. A reader that has come to the end can come back for more. */
static ssize_t simib_capture_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	unsigned int copied = 0;
	int ret = 0;

	mutex_lock(&simib_reader_lock);
	if (simib_capture_buffer)
		ret = kfifo_to_user(&simib_captured, to, size, &copied);
	mutex_unlock(&simib_reader_lock);
	return ret ?: copied;
}

static const struct file_operations simib_capture_fops = {
	.owner = THIS_MODULE,
	.read = simib_capture_read,
	.write = simib_capture_write,
};

void simib_capture_init(struct dentry *dir)
{
	debugfs_create_file("capture", 0600, dir, NULL, &simib_capture_fops);
	debugfs_create_u64("capture-lost", 0400, dir, &simib_capture_lost);
}

void simib_capture_exit(void)
{
	vfree(simib_capture_buffer);
}
