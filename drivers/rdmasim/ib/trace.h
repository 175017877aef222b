/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM rdmasim_ib

#if !defined(_SIMIB_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _SIMIB_TRACE_H

#include <linux/tracepoint.h>

#include "packet.h"

TRACE_EVENT(simib_xmit,
	TP_PROTO(const char *device, u32 qpn, const struct sk_buff *skb),

	TP_ARGS(device, qpn, skb),

	TP_STRUCT__entry(
		__array(char, device, IB_DEVICE_NAME_MAX)
		__field(u32, qpn)
		__field(u32, length)
		__field_struct(struct simib_packet, packet)
		__field(u16, attribute)
		__field(u8, class)
	),

	TP_fast_assign(
		const struct simib_datagram *mad = simib_datagram(skb);

		strscpy_pad(__entry->device, device, sizeof(__entry->device));
		__entry->qpn = qpn;
		__entry->length = skb->len - SIMIB_LINK_HEADER;
		__entry->packet = *simib_packet(skb);
		__entry->class = mad ? mad->mad.mad_hdr.mgmt_class : 0;
		__entry->attribute = mad ? be16_to_cpu(mad->mad.mad_hdr.attr_id) : 0;
	),

	TP_printk("device=%s qp=%u class=%#x attribute=%#x slid=%u dlid=%#x sl=%u grh=%#x opcode=%#x flags=%#x pkey=%#x length=%u",
		  __entry->device, __entry->qpn, __entry->class, __entry->attribute,
		  __entry->packet.slid, __entry->packet.dlid, __entry->packet.sl,
		  be32_to_cpu(__entry->packet.grh.version_tclass_flow),
		  __entry->packet.opcode, __entry->packet.flags,
		  be16_to_cpu(__entry->packet.pkey), __entry->length)
);

#endif /* _SIMIB_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
