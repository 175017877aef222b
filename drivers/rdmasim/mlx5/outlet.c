// SPDX-License-Identifier: GPL-2.0
/* What leaves a QP: packets for the fabric, and completions for the host. */

#include "qp.h"

/* Of the packets that no ACK holds back */
#define SIM5_MOST_IN_FABRIC	32
#define SIM5_AV_HAS_GRH		BIT(30)

/* A QP keeps a clone of each paced packet, which tells when the fabric has let go of it. */
bool sim5_has_room(struct sim5_qp *qp)
{
	struct sk_buff *skb, *next;

	skb_queue_walk_safe(&qp->in_fabric, skb, next) {
		if (skb_cloned(skb))
			continue;
		__skb_unlink(skb, &qp->in_fabric);
		consume_skb(skb);
	}
	return skb_queue_len(&qp->in_fabric) < SIM5_MOST_IN_FABRIC;
}

static void sim5_address_by_av(struct sk_buff *skb, const struct simib_port *port,
			       const struct mlx5_av *av)
{
	struct ib_global_route route = {
		.flow_label = be32_to_cpu(av->grh_gid_fl),
		.hop_limit = av->hop_limit,
		.traffic_class = av->tclass,
	};

	simib_set_lids(simib_packet(skb), port, be16_to_cpu(av->rlid), av->fl_mlid);
	simib_packet(skb)->sl = av->stat_rate_sl % SIMIB_SLS;
	memcpy(route.dgid.raw, av->rgid, sizeof(route.dgid.raw));
	if (be32_to_cpu(av->grh_gid_fl) & SIM5_AV_HAS_GRH)
		simib_fill_grh(skb, port, &route);
}

static void sim5_address_by_path(struct sk_buff *skb, const struct simib_port *port,
				 const struct sim5_qp *qp)
{
	struct ib_global_route route = {
		.flow_label = sim5_path(qp, flow_label),
		.hop_limit = sim5_path(qp, hop_limit),
		.traffic_class = sim5_path(qp, tclass),
	};

	simib_set_lids(simib_packet(skb), port, sim5_path(qp, rlid), sim5_path(qp, mlid));
	simib_packet(skb)->sl = sim5_path(qp, sl);
	memcpy(route.dgid.raw, MLX5_ADDR_OF(qpc, qp->context, primary_address_path.rgid_rip),
	       sizeof(route.dgid.raw));
	if (sim5_path(qp, grh))
		simib_fill_grh(skb, port, &route);
}

/* @av is NULL for a connected QP. */
void sim5_send(struct sim5_qp *qp, const struct mlx5_av *av, struct sk_buff *skb, bool paced)
{
	struct simib_packet *packet = simib_packet(skb);
	struct sim5_hca *hca = qp->object.hca;
	u16 index = sim5_path(qp, pkey_index);
	struct simib_port *port = hca->port;
	struct sk_buff *clone;
	u32 qpn;

	if (!port)
		return kfree_skb(skb);

	if (av)
		sim5_address_by_av(skb, port, av);
	else
		sim5_address_by_path(skb, port, qp);
	packet->vl15 = qp == hca->special[0];
	packet->pkey = packet->vl15 ? cpu_to_be16(IB_DEFAULT_PKEY_FULL) :
		       index < SIMIB_PKEYS ? READ_ONCE(port->pkeys[index]) : 0;

	qpn = packet->vl15 ? 0 : sim5_qpc(qp, deth_sqpn) ?: qp->object.number;
	/* The software adapters that it may reach do their work in soft interrupts. */
	local_bh_disable();
	if (simib_leaves(port, hca->name, qpn, skb)) {
		clone = paced ? skb_clone(skb, GFP_ATOMIC) : NULL;
		if (clone)
			__skb_queue_tail(&qp->in_fabric, clone);
		simib_send(port, skb);
	}
	local_bh_enable();
}

/* A completion with a @syndrome is an error's. A QP whose CQ takes no more is broken too. */
void sim5_report(struct sim5_qp *qp, u32 cqn, struct mlx5_cqe64 *entry, u8 syndrome,
		 bool solicited)
{
	u64 now = ktime_get_ns();

	entry->sop_drop_qpn |= cpu_to_be32(qp->object.number);
	if (syndrome) {
		((struct mlx5_err_cqe *)entry)->syndrome = syndrome;
		entry->op_own = (get_cqe_opcode(entry) == MLX5_CQE_REQ ? MLX5_CQE_REQ_ERR :
									 MLX5_CQE_RESP_ERR) << 4;
	} else {
		entry->timestamp_h = cpu_to_be32(upper_32_bits(now));
		entry->timestamp_l = cpu_to_be32(lower_32_bits(now));
	}
	if (!sim5_complete(qp->object.hca, cqn, entry, solicited || syndrome))
		sim5_break_qp(qp, MLX5_EVENT_TYPE_WQ_CATAS_ERROR);
}
