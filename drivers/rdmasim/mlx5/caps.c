// SPDX-License-Identifier: GPL-2.0
/* What the adapter says that it can do. All that is not named here is zero. */

#include "hca.h"

#define SIM5_BYTES_8		BIT(3)

enum sim5_ports { SIM5_ANY_PORT, SIM5_INFINIBAND_PORT, SIM5_ETHERNET_PORT };

#define SIM5_CAP(page, layout, name, ...) { MLX5_CAP_##page, SIM5_FIELD(layout, name), __VA_ARGS__ }
#define SIM5_GENERAL(...)	SIM5_CAP(GENERAL, cmd_hca_cap, __VA_ARGS__)

static const struct sim5_cap {
	u16 page;
	struct sim5_field field;
	u32 value;
	enum sim5_ports ports;
} sim5_caps[] = {
	/* The function */
	SIM5_GENERAL(log_pg_sz, MLX5_ADAPTER_PAGE_SHIFT),
	SIM5_GENERAL(uar_sz, ilog2(SIM5_BAR_SIZE / SZ_1M)),
	SIM5_GENERAL(log_bf_reg_size, 9),
	SIM5_GENERAL(device_frequency_mhz, NSEC_PER_USEC),
	SIM5_GENERAL(device_frequency_khz, NSEC_PER_MSEC),
	SIM5_GENERAL(max_num_eqs, SIM5_VECTORS),
	SIM5_GENERAL(log_max_eq, ilog2(SIM5_VECTORS)),
	SIM5_GENERAL(log_max_eq_sz, SIM5_LOG_EQ),
	SIM5_GENERAL(log_max_uctx, SIM5_LOG_OBJECTS - 1),
	SIM5_GENERAL(log_max_umem, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(dtor, 1),
	SIM5_GENERAL(debug, 1),
	SIM5_CAP(DEBUG, debug_cap, resource_dump, 1),

	/* The port */
	SIM5_GENERAL(num_ports, 1),
	SIM5_GENERAL(port_type, MLX5_CAP_PORT_TYPE_ETH, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(ib_virt, 1, SIM5_INFINIBAND_PORT),
	SIM5_GENERAL(vport_counters, 1, SIM5_INFINIBAND_PORT),
	SIM5_GENERAL(pkv, 1),
	SIM5_GENERAL(qkv, 1),
	SIM5_GENERAL(stat_rate_support, U16_MAX),
	SIM5_GENERAL(log_max_mcg, 14),
	SIM5_GENERAL(max_qp_mcg, 240),
	SIM5_GENERAL(block_lb_mc, 1),

	/* Domains and keys */
	SIM5_GENERAL(log_max_pd, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_xrcd, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_transport_domain, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_mkey, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_mrw_sz, 64),
	SIM5_GENERAL(log_max_klm_list_size, 16),
	SIM5_GENERAL(max_indirection, SIM5_INDIRECTIONS),
	SIM5_GENERAL(umr_extended_translation_offset, 1),
	SIM5_GENERAL(imaicl, 1),
	SIM5_GENERAL(dump_fill_mkey, 1),
	SIM5_GENERAL(null_mkey, 1),
	SIM5_GENERAL(relaxed_ordering_read, 1),
	SIM5_GENERAL(relaxed_ordering_read_umr, 1),
	SIM5_GENERAL(relaxed_ordering_write, 1),
	SIM5_GENERAL(relaxed_ordering_write_umr, 1),
	SIM5_GENERAL(device_memory, 1),
	SIM5_CAP(DEV_MEM, device_mem_cap, memic, 1),
	SIM5_CAP(DEV_MEM, device_mem_cap, memic_bar_start_addr, SIM5_MEMIC),
	SIM5_CAP(DEV_MEM, device_mem_cap, memic_bar_size, SIM5_MEMIC_SIZE),
	SIM5_CAP(DEV_MEM, device_mem_cap, max_memic_size, SIM5_MEMIC_SIZE / 2),
	SIM5_CAP(DEV_MEM, device_mem_cap, log_max_memic_addr_alignment, 6),

	/* Queues */
	SIM5_GENERAL(log_max_cq, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_cq_sz, SIM5_LOG_CQ),
	SIM5_GENERAL(cqe_version, 1),
	SIM5_GENERAL(cq_oi, 1),
	SIM5_GENERAL(cq_resize, 1),
	SIM5_GENERAL(cq_moderation, 1),
	SIM5_GENERAL(log_max_srq, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_rmp, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_srq_sz, SIM5_LOG_WORK_QUEUE),
	SIM5_GENERAL(log_max_qp, SIM5_LOG_OBJECTS),
	SIM5_GENERAL(log_max_qp_sz, SIM5_LOG_WORK_QUEUE),
	SIM5_GENERAL(max_wqe_sz_sq, 1024),
	SIM5_GENERAL(max_wqe_sz_rq, SIM5_RECEIVE_SEGMENTS * sizeof(struct mlx5_wqe_data_seg)),

	/* Transports */
	SIM5_GENERAL(rc, 1),
	SIM5_GENERAL(uc, 1),
	SIM5_GENERAL(ud, 1),
	SIM5_GENERAL(xrc, 1),
	SIM5_GENERAL(set_deth_sqpn, 1),
	SIM5_GENERAL(log_max_msg, SIM5_LOG_MESSAGE),
	SIM5_GENERAL(log_max_ra_req_qp, SIM5_LOG_READS),
	SIM5_GENERAL(log_max_ra_res_qp, SIM5_LOG_READS),
	SIM5_GENERAL(local_ca_ack_delay, 16),
	SIM5_GENERAL(atomic, 1),
	SIM5_CAP(ATOMIC, atomic_caps, atomic_operations,
		 MLX5_ATOMIC_OPS_CMP_SWAP | MLX5_ATOMIC_OPS_FETCH_ADD),
	SIM5_CAP(ATOMIC, atomic_caps, atomic_size_qp, SIM5_BYTES_8),
	/* Results are in the host's byte order. */
	SIM5_CAP(ATOMIC, atomic_caps, atomic_req_8B_endianness_mode, 1),
	SIM5_CAP(ATOMIC, atomic_caps, supported_atomic_req_8B_endianness_mode_1, 1),

	/* Ethernet. On another port, the driver would try BlueFlame out, which needs a real BAR. */
	SIM5_GENERAL(bf, 1, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(disable_local_lb_uc, 1, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(disable_local_lb_mc, 1, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(log_max_rq, SIM5_LOG_OBJECTS, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(log_max_wq_sz, SIM5_LOG_WORK_QUEUE, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(log_max_rqt, SIM5_LOG_OBJECTS, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(log_max_rqt_size, 8, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(rq_delay_drop, 1, SIM5_ETHERNET_PORT),
	SIM5_GENERAL(general_notification_event, 1, SIM5_ETHERNET_PORT),
	/* The driver sets up its allocator of steering memory, and finds that there is none. */
	SIM5_GENERAL(general_obj_types, MLX5_GENERAL_OBJ_TYPES_CAP_SW_ICM, SIM5_ETHERNET_PORT),

	/* Counters */
	SIM5_GENERAL(max_qp_cnt, SIM5_COUNTER_SETS),
	SIM5_GENERAL(rts2rts_qp_counters_set_id, 1),
	SIM5_GENERAL(out_of_seq_cnt, 1),
	SIM5_GENERAL(retransmission_q_counters, 1),
	SIM5_GENERAL(enhanced_error_q_counters, 1),
	SIM5_GENERAL(cc_query_allowed, 1),
};

/* The current values are the greatest too, as SET_HCA_CAP changes none. */
u8 sim5_query_caps(struct sim5_command *command)
{
	enum sim5_ports other = command->hca->port ? SIM5_ETHERNET_PORT : SIM5_INFINIBAND_PORT;
	void *page = MLX5_ADDR_OF(query_hca_cap_out, command->out, capability);
	const struct sim5_cap *cap;

	for (cap = sim5_caps; cap < sim5_caps + ARRAY_SIZE(sim5_caps); cap++) {
		if (cap->page == command->modifier >> 1 && cap->ports != other)
			sim5_put_field(page, cap->field, cap->value);
	}
	return MLX5_CMD_STAT_OK;
}
