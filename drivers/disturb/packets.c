// SPDX-License-Identifier: GPL-2.0
/*
 * A broken peer. Both ends of a workload are in one guest, where rxe's packets pass no
 * interface, so they are caught as they arrive. Only those of IPv4 are seen.
 */

#include <linux/crc32.h>
#include <linux/ip.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/ip.h>
#include <rdma/ib_mad.h>

#include "tamper.h"
#include "trial.h"

/* The mark of an skb that has had its turn */
#define LAB_SEEN		0x4c414221

#define LAB_BTH_BYTES		12
#define LAB_DETH_BYTES		8
#define LAB_ICRC_BYTES		4
#define LAB_UD_SEND_ONLY	0x64
#define LAB_IP_AND_UDP		(sizeof(struct iphdr) + sizeof(struct udphdr))

static struct {
	struct sk_buff *skb;
	const void *receiver;
	u32 qpn;
} lab_delayed;
static DEFINE_SPINLOCK(lab_delayed_lock);

static struct kprobe lab_roce_probe, lab_tcp_probe;

static u32 lab_qpn(const u8 *bth)
{
	return bth[5] << 16 | bth[6] << 8 | bth[7];
}

static u32 lab_key_of(const u8 *bth, u32 size)
{
	const struct ib_mad_hdr *mad = (const void *)bth + LAB_BTH_BYTES + LAB_DETH_BYTES;

	if (bth[0] != LAB_UD_SEND_ONLY || lab_qpn(bth) > 1 || (const u8 *)(mad + 1) > bth + size)
		return LAB_KEY_PACKET | bth[0];
	return LAB_KEY_PACKET | LAB_PACKET_MAD(mad->mgmt_class, be16_to_cpu(mad->attr_id));
}

static void lab_alter(u8 *bytes, u32 size, const struct lab_step *step)
{
	if (step->action == LAB_ALTER && step->offset + step->length <= size)
		memcpy(bytes + step->offset, step->bytes, step->length);
}

/* Keeps @skb in place of the one that was delayed for that QP, and returns that one. */
static struct sk_buff *lab_exchange_delayed(struct sk_buff *skb, const void *receiver, u32 qpn)
{
	unsigned long flags;

	spin_lock_irqsave(&lab_delayed_lock, flags);
	if (skb || !receiver || (lab_delayed.receiver == receiver && lab_delayed.qpn == qpn)) {
		swap(skb, lab_delayed.skb);
		lab_delayed.receiver = receiver;
		lab_delayed.qpn = qpn;
	}
	spin_unlock_irqrestore(&lab_delayed_lock, flags);
	return skb;
}

static struct sk_buff *lab_add_copy(const struct sk_buff *skb, struct sk_buff_head *to)
{
	/* No trial fails an allocation with these flags. */
	struct sk_buff *copy = skb_copy(skb, GFP_ATOMIC | __GFP_NORETRY);

	if (copy)
		__skb_queue_tail(to, copy);
	return copy;
}

bool lab_tamper(struct sk_buff *skb, int bth, const void *receiver, struct sk_buff_head *instead)
{
	int size = (int)skb->len - bth - LAB_ICRC_BYTES;
	const u8 *bytes = skb->data + bth;
	const struct lab_step *step;
	struct sk_buff *other;

	if (size < LAB_BTH_BYTES || !lab_is_on())
		return false;
	if (READ_ONCE(lab_is_silent))
		return true;

	step = lab_event_with(lab_key_of(bytes, size), bytes, size);
	if (!step) {
		other = READ_ONCE(lab_delayed.skb) ?
			lab_exchange_delayed(NULL, receiver, lab_qpn(bytes)) : NULL;
		if (other) {
			lab_add_copy(skb, instead);
			__skb_queue_tail(instead, other);
		}
		return other;
	}

	other = step->action == LAB_DROP ? NULL : lab_add_copy(skb, instead);
	if (!other)
		return true;
	lab_alter(other->data + bth, size, step);
	if (step->action == LAB_CUT && step->length < size)
		skb_trim(other, bth + max_t(u32, step->length, LAB_BTH_BYTES) + LAB_ICRC_BYTES);
	if (step->action == LAB_REPEAT)
		lab_add_copy(skb, instead);
	if (step->action == LAB_DELAY)
		kfree_skb(lab_exchange_delayed(__skb_dequeue(instead), receiver, lab_qpn(bytes)));
	return true;
}
EXPORT_SYMBOL_GPL(lab_tamper);

/* The fields that a router or a switch may change count as ones. */
static __le32 lab_icrc(const struct sk_buff *skb)
{
	struct {
		u8 lrh[8];
		struct iphdr ip;
		struct udphdr udp;
		u8 bth[LAB_BTH_BYTES];
	} masked;
	const size_t head = sizeof(masked) - sizeof(masked.lrh);

	memset(masked.lrh, 0xff, sizeof(masked.lrh));
	memcpy((u8 *)&masked + sizeof(masked.lrh), skb->data, head);
	masked.ip.tos = 0xff;
	masked.ip.ttl = 0xff;
	masked.ip.check = CSUM_MANGLED_0;
	masked.udp.check = CSUM_MANGLED_0;
	masked.bth[4] = 0xff;
	return cpu_to_le32(~crc32_le(crc32_le(~0, (u8 *)&masked, sizeof(masked)), skb->data + head,
				     skb->len - head - LAB_ICRC_BYTES));
}

/* As from a wire, so that rxe knows nothing of it but its bytes. */
static void lab_receive_again(struct sk_buff *skb, struct net_device *dev)
{
	struct udphdr *udp = (struct udphdr *)(ip_hdr(skb) + 1);
	__le32 icrc;

	skb_push(skb, skb->data - skb_network_header(skb));
	ip_hdr(skb)->tot_len = htons(skb->len);
	ip_send_check(ip_hdr(skb));
	udp->len = htons(skb->len - sizeof(struct iphdr));
	udp->check = 0;
	icrc = lab_icrc(skb);
	memcpy(skb_tail_pointer(skb) - LAB_ICRC_BYTES, &icrc, LAB_ICRC_BYTES);

	memset(skb->cb, 0, sizeof(skb->cb));
	skb_reset_mac_header(skb);
	skb->dev = dev;
	skb->pkt_type = PACKET_HOST;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
	local_bh_disable();
	netif_receive_skb(skb);
	local_bh_enable();
}

static void lab_receive_roce(struct sk_buff *skb)
{
	int bth = skb_network_offset(skb) + LAB_IP_AND_UDP;
	void (*receive)(struct sk_buff *skb) = (void *)lab_roce_probe.addr;
	struct sk_buff_head instead;
	struct sk_buff *copy;

	skb->mark = LAB_SEEN;
	__skb_queue_head_init(&instead);
	/* Only rxe can let go of what its packet holds. It drops one of another version. */
	if (lab_tamper(skb, bth, skb->dev, &instead))
		skb->data[bth + 1] |= 0xf;
	while ((copy = __skb_dequeue(&instead)))
		lab_receive_again(copy, skb->dev);
	receive(skb);
}

/* TCP would hide a segment that is lost, late or there twice. */
static void lab_tamper_with_stream(struct sk_buff *skb)
{
	u32 header = ((struct tcphdr *)skb->data)->doff * 4, size = skb->len - header;
	const struct lab_step *step;
	u8 start[LAB_SAMPLE_BYTES];
	struct tcphdr *tcp;

	if (skb->len <= header || skb_copy_bits(skb, header, start, min_t(u32, size, sizeof(start))))
		return;
	step = lab_event_with(LAB_KEY_PACKET | LAB_PACKET_TCP, start, size);
	if (!step || skb_ensure_writable(skb, skb->len))
		return;

	tcp = (struct tcphdr *)skb->data;
	lab_alter(skb->data + header, size, step);
	if (step->action != LAB_ALTER)
		skb_trim(skb, header + step->length);
	tcp->fin |= step->action == LAB_CUT;
	tcp->rst |= step->action == LAB_RESET;
	skb->ip_summed = CHECKSUM_UNNECESSARY;
}

static int lab_receive_tcp(struct sk_buff *skb)
{
	int (*receive)(struct sk_buff *skb) = (void *)lab_tcp_probe.addr;

	if (READ_ONCE(lab_is_silent)) {
		kfree_skb(skb);
		return 0;
	}
	skb->mark = LAB_SEEN;
	if (pskb_may_pull(skb, sizeof(struct tcphdr)))
		lab_tamper_with_stream(skb);
	return receive(skb);
}

static int lab_enter_receiver(struct kprobe *probe, struct pt_regs *regs)
{
	const struct sk_buff *skb = (struct sk_buff *)*lab_argument(regs, 0);

	if (!lab_is_on() || skb->mark == LAB_SEEN || skb->protocol != htons(ETH_P_IP))
		return 0;
	if (probe == &lab_tcp_probe)
		return lab_divert(regs, lab_receive_tcp);
	return skb_is_nonlinear(skb) ? 0 : lab_divert(regs, lab_receive_roce);
}

/* It stays, since setting it takes longer than many a trial. */
static void lab_probe_receiver(struct kprobe *probe, const char *name)
{
	if (probe->addr)
		return;
	*probe = (struct kprobe){
		.symbol_name = name,
		.pre_handler = lab_enter_receiver,
		.post_handler = lab_after_probe,
	};
	if (register_kprobe(probe))
		probe->addr = NULL;
}

void lab_watch_packets(bool watch)
{
	kfree_skb(lab_exchange_delayed(NULL, NULL, 0));
	if (!watch)
		return;
	lab_probe_receiver(&lab_roce_probe, "rdma_rxe:rxe_rcv");
	lab_probe_receiver(&lab_tcp_probe, "tcp_v4_rcv");
}
