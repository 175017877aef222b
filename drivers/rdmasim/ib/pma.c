// SPDX-License-Identifier: GPL-2.0
/* The performance management agent of every node. */

#include <rdma/ib_pma.h>

#include "fabric.h"

#define SIMIB_PMA_XMIT_DATA_SL	cpu_to_be16(0x0036)
#define SIMIB_PMA_RCV_DATA_SL	cpu_to_be16(0x0037)

/* Where a counter is in an attribute, and its bit in the mask of those to clear. */
struct simib_field {
	u8 counter;
	u8 offset;
	u8 size;
	u8 bit;
};

#define SIMIB_FIELD(counter, type, member, bit) \
	{ counter, offsetof(struct type, member), sizeof_field(struct type, member), bit }

static const struct simib_field simib_basic[] = {
	SIMIB_FIELD(SIMIB_LINK_DOWNED, ib_pma_portcounters, link_downed_counter, 2),
	SIMIB_FIELD(SIMIB_RCV_ERRORS, ib_pma_portcounters, port_rcv_errors, 3),
	SIMIB_FIELD(SIMIB_RELAY_ERRORS, ib_pma_portcounters, port_rcv_switch_relay_errors, 5),
	SIMIB_FIELD(SIMIB_XMIT_DISCARDS, ib_pma_portcounters, port_xmit_discards, 6),
	SIMIB_FIELD(SIMIB_XMIT_CONSTRAINT_ERRORS, ib_pma_portcounters,
		    port_xmit_constraint_errors, 7),
	SIMIB_FIELD(SIMIB_RCV_CONSTRAINT_ERRORS, ib_pma_portcounters,
		    port_rcv_constraint_errors, 8),
	SIMIB_FIELD(SIMIB_VL15_DROPPED, ib_pma_portcounters, vl15_dropped, 11),
	SIMIB_FIELD(SIMIB_XMIT_WORDS, ib_pma_portcounters, port_xmit_data, 12),
	SIMIB_FIELD(SIMIB_RCV_WORDS, ib_pma_portcounters, port_rcv_data, 13),
	SIMIB_FIELD(SIMIB_XMIT_PACKETS, ib_pma_portcounters, port_xmit_packets, 14),
	SIMIB_FIELD(SIMIB_RCV_PACKETS, ib_pma_portcounters, port_rcv_packets, 15),
	SIMIB_FIELD(SIMIB_XMIT_WAIT, ib_pma_portcounters, port_xmit_wait, 16),
};

static const struct simib_field simib_extended[] = {
	SIMIB_FIELD(SIMIB_XMIT_WORDS, ib_pma_portcounters_ext, port_xmit_data, 0),
	SIMIB_FIELD(SIMIB_RCV_WORDS, ib_pma_portcounters_ext, port_rcv_data, 1),
	SIMIB_FIELD(SIMIB_XMIT_PACKETS, ib_pma_portcounters_ext, port_xmit_packets, 2),
	SIMIB_FIELD(SIMIB_RCV_PACKETS, ib_pma_portcounters_ext, port_rcv_packets, 3),
};

/* Which counters a request clears. PortCounters has more of the mask in CounterSelect2. */
static u32 simib_cleared_by(const struct ib_pma_mad *mad)
{
	const struct ib_pma_portcounters *head = (void *)mad->data;

	if (mad->mad_hdr.method != IB_MGMT_METHOD_SET)
		return 0;
	return be16_to_cpu(head->counter_select) | head->reserved1 << 16;
}

/* A counter stops at the largest value that its field can hold. */
static void simib_report(struct simib_port *port, struct ib_pma_mad *mad, u32 cleared,
			 const struct simib_field *field)
{
	bool extended = field->size == sizeof(u64);
	__be64 value;

	if ((cleared & BIT(field->bit)) && extended)
		port->extended[field->counter] = 0;
	else if (cleared & BIT(field->bit))
		port->counters[field->counter] = 0;

	value = cpu_to_be64(extended ? port->extended[field->counter] :
			    min(port->counters[field->counter], U32_MAX >> (32 - 8 * field->size)));
	memcpy(mad->data + field->offset, (u8 *)&value + sizeof(value) - field->size, field->size);
}

static u16 simib_counters(struct simib_node *node, struct ib_pma_mad *mad)
{
	const size_t head = offsetofend(struct ib_pma_portcounters, counter_select);
	u8 number = ((struct ib_pma_portcounters *)mad->data)->port_select;
	u32 cleared = simib_cleared_by(mad);
	__be16 id = mad->mad_hdr.attr_id;
	struct simib_port *port;
	int i;

	if (number > node->port_count)
		return IB_MGMT_MAD_STATUS_INVALID_ATTRIB_VALUE;

	port = node->tables ? &node->ports[number] : simib_end_port(node);
	if (port->link)
		simib_count(port, SIMIB_XMIT_WAIT, simib_link_take_wait(port->link));
	memset(mad->data + head, 0, sizeof(mad->data) - head);
	if (id == IB_PMA_PORT_COUNTERS) {
		for (i = 0; i < ARRAY_SIZE(simib_basic); i++)
			simib_report(port, mad, cleared, &simib_basic[i]);
	} else if (id == IB_PMA_PORT_COUNTERS_EXT) {
		for (i = 0; i < ARRAY_SIZE(simib_extended); i++)
			simib_report(port, mad, cleared, &simib_extended[i]);
	} else if (id == SIMIB_PMA_XMIT_DATA_SL || id == SIMIB_PMA_RCV_DATA_SL) {
		u8 first = id == SIMIB_PMA_XMIT_DATA_SL ? SIMIB_XMIT_WORDS_SL : SIMIB_RCV_WORDS_SL;

		for (i = 0; i < SIMIB_SLS; i++)
			simib_report(port, mad, cleared,
				     &(struct simib_field){ first + i, head + 4 * i, 4, i });
	} else {
		return IB_MGMT_MAD_STATUS_UNSUPPORTED_METHOD_ATTRIB;
	}
	return 0;
}

bool simib_pma(struct simib_node *node, struct ib_mad *request)
{
	struct ib_pma_mad *mad = (struct ib_pma_mad *)request;
	struct ib_mad_hdr *hdr = &mad->mad_hdr;
	u16 status = 0;

	lockdep_assert_held(&simib_lock);

	if (hdr->mgmt_class != IB_MGMT_CLASS_PERF_MGMT ||
	    (hdr->method != IB_MGMT_METHOD_GET && hdr->method != IB_MGMT_METHOD_SET))
		return false;

	if (hdr->attr_id == IB_PMA_CLASS_PORT_INFO)
		*(struct ib_class_port_info *)mad->data = (struct ib_class_port_info) {
			.base_version = IB_MGMT_BASE_VERSION,
			.class_version = 1,
			.capability_mask = IB_PMA_CLASS_CAP_EXT_WIDTH_NOIETF |
					   IB_PMA_CLASS_CAP_XMIT_WAIT,
		};
	else
		status = simib_counters(node, mad);
	hdr->method = IB_MGMT_METHOD_GET_RESP;
	hdr->status = cpu_to_be16(status);
	return true;
}
EXPORT_SYMBOL_GPL(simib_pma);
