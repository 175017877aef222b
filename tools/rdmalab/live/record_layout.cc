// SPDX-License-Identifier: GPL-2.0
#include "live/record_layout.h"

#include <fmt/format.h>
#include <rdma/rdma_raw_dump.h>

#include <cstddef>

namespace rdmalab {
namespace {

using enum Form;
using Fields = std::vector<Field>;

const Names kDrivers = {
    {RDMA_RAW_DRIVER_RXE, "rxe"}, {RDMA_RAW_DRIVER_SIW, "siw"}, {RDMA_RAW_DRIVER_SIM, "rdmasim"}};
const Names kQpTypes = {{0, "SMI"}, {1, "GSI"}, {2, "RC"}, {3, "UC"}, {4, "UD"}};
const Names kQpStates = {{0, "RESET"}, {1, "INIT"}, {2, "RTR"}, {3, "RTS"},
                         {4, "SQD"},   {5, "SQE"},  {6, "ERR"}};
const Names kAccess = {{1 << 0, "local-write"}, {1 << 1, "remote-write"},
                       {1 << 2, "remote-read"}, {1 << 3, "remote-atomic"},
                       {1 << 4, "mw-bind"},     {1 << 5, "zero-based"},
                       {1 << 6, "on-demand"},   {1 << 20, "relaxed-ordering"}};
const Names kNotify = {{RDMA_RAW_CQ_NOT_ARMED, "none"},
                       {RDMA_RAW_CQ_ARMED_SOLICITED, "solicited"},
                       {RDMA_RAW_CQ_ARMED_ANY, "any"}};
const Names kMrTypes = {{RDMA_RAW_MR_OTHER, "other"},
                        {RDMA_RAW_MR_USER, "user"},
                        {RDMA_RAW_MR_DMA, "dma"},
                        {RDMA_RAW_MR_FAST_REG, "fast-reg"}};
const Names kRxeWaits = {
    {RDMA_RAW_RXE_WAIT_FENCE, "fence"},  {RDMA_RAW_RXE_WAIT_RD_ATOMIC, "rd-atomic"},
    {RDMA_RAW_RXE_WAIT_ACK, "ack"},      {RDMA_RAW_RXE_WAIT_RNR_TIMER, "rnr-timer"},
    {RDMA_RAW_RXE_WAIT_RETRY, "retry"},  {RDMA_RAW_RXE_WAIT_SKB, "skb"},
    {RDMA_RAW_RXE_WAIT_RESENT, "resent"}};
const Names kSiwStates = {{RDMA_RAW_SIW_IDLE, "IDLE"},
                          {RDMA_RAW_SIW_RTR, "RTR"},
                          {RDMA_RAW_SIW_RTS, "RTS"},
                          {RDMA_RAW_SIW_CLOSING, "CLOSING"},
                          {RDMA_RAW_SIW_TERMINATE, "TERMINATE"},
                          {RDMA_RAW_SIW_ERROR, "ERROR"}};
const Names kSiwFlags = {{RDMA_RAW_SIW_CRC, "crc"},
                         {RDMA_RAW_SIW_TX_BUSY, "tx-busy"},
                         {RDMA_RAW_SIW_TX_SUSPENDED, "tx-suspended"},
                         {RDMA_RAW_SIW_TX_FENCED, "tx-fenced"},
                         {RDMA_RAW_SIW_RX_SUSPENDED, "rx-suspended"},
                         {RDMA_RAW_SIW_TERMINATED, "terminated"}};

std::string last_part(const std::string& member) {
  return member.substr(member.rfind('.') + 1);
}

// Each table below says what `Record` is. A field has its member's name.
#define FIELD(member, ...)                                                             \
  Field {                                                                              \
    last_part(#member), offsetof(Record, member), sizeof(Record{}.member), __VA_ARGS__ \
  }

Fields queue_at(size_t start, const std::string& prefix) {
  using Record = rdma_raw_queue;
  Fields fields = {FIELD(count), FIELD(capacity), FIELD(producer), FIELD(consumer)};
  for (Field& field : fields) {
    field.name.insert(0, prefix);
    field.offset += start;
  }
  return fields;
}

template <typename Record>
Layout layout_of(std::initializer_list<Fields> parts) {
  Layout layout{sizeof(Record), {}};
  for (const Fields& part : parts) append(layout.fields, part);
  return layout;
}

Layout cq() {
  using Record = rdma_raw_cq;
  return layout_of<Record>({queue_at(offsetof(Record, queue), ""),
                            {FIELD(users), FIELD(notify, kName, &kNotify), FIELD(is_user, kBool)}});
}

Layout srq() {
  using Record = rdma_raw_srq;
  return layout_of<Record>(
      {queue_at(offsetof(Record, queue), ""),
       {FIELD(pdn), FIELD(users), FIELD(limit), FIELD(max_sge), FIELD(is_user, kBool)}});
}

Layout mr() {
  using Record = rdma_raw_mr;
  return layout_of<Record>(
      {{FIELD(type, kName, &kMrTypes), FIELD(valid, kBool), FIELD(iova), FIELD(length), FIELD(lkey),
        FIELD(rkey), FIELD(access, kFlags, &kAccess), FIELD(pdn), FIELD(is_user, kBool)}});
}

Fields any_qp() {
  using Record = rdma_raw_qp;
  return layout_of<Record>(
             {{FIELD(type, kName, &kQpTypes), FIELD(state, kName, &kQpStates), FIELD(port),
               FIELD(is_user, kBool), FIELD(pdn), FIELD(send_cqn), FIELD(recv_cqn),
               FIELD(access, kFlags, &kAccess), FIELD(has_srq, kBool), FIELD(sq_sig_all, kBool),
               FIELD(max_send_sge), FIELD(max_recv_sge)},
              queue_at(offsetof(Record, sq), "sq_"),
              queue_at(offsetof(Record, rq), "rq_")})
      .fields;
}

Layout rxe_qp() {
  using Record = rdma_raw_rxe_qp;
  return layout_of<Record>(
      {any_qp(),
       {FIELD(av.sl), FIELD(av.sgid, kAddress), FIELD(av.dgid, kAddress), FIELD(av.dmac, kMac),
        FIELD(av.udp_sport), FIELD(av.flow_label), FIELD(av.sgid_index), FIELD(av.hop_limit),
        FIELD(av.traffic_class)},
       {FIELD(dest_qpn), FIELD(qkey), FIELD(mtu), FIELD(max_rd_atomic), FIELD(max_dest_rd_atomic),
        FIELD(timeout), FIELD(retry_cnt), FIELD(rnr_retry), FIELD(min_rnr_timer)},
       {FIELD(req_psn), FIELD(comp_psn), FIELD(req_wqe_index), FIELD(req_wait, kFlags, &kRxeWaits),
        FIELD(rd_atomic_left), FIELD(packets_out), FIELD(acks_queued), FIELD(req_opcode),
        FIELD(retry_left), FIELD(rnr_retry_left), FIELD(retransmit_armed, kBool)},
       {FIELD(resp_psn), FIELD(resp_ack_psn), FIELD(resp_msn), FIELD(resp_resid),
        FIELD(requests_queued), FIELD(resp_opcode), FIELD(resp_status), FIELD(resp_syndrome),
        FIELD(resp_sent_psn_nak, kBool)}});
}

Layout siw_qp() {
  using Record = rdma_raw_siw_qp;
  return layout_of<Record>(
      {any_qp(),
       queue_at(offsetof(Record, orq), "orq_"),
       queue_at(offsetof(Record, irq), "irq_"),
       {FIELD(stream.local_addr, kAddress), FIELD(stream.local_port),
        FIELD(stream.remote_addr, kAddress), FIELD(stream.remote_port)},
       {FIELD(siw_state, kName, &kSiwStates), FIELD(flags, kFlags, &kSiwFlags), FIELD(tx_send_msn),
        FIELD(tx_read_msn), FIELD(rx_send_msn), FIELD(rx_read_msn), FIELD(tx_bytes),
        FIELD(tx_bytes_done), FIELD(rx_bytes_missing), FIELD(term_layer), FIELD(term_etype),
        FIELD(term_ecode)}});
}

}  // namespace

std::string name_of(uint64_t value, const Names& names) {
  const auto found = names.find(value);
  return found != names.end() ? found->second : fmt::format("{:#x}", value);
}

const Names& kind_names() {
  static const Names kKinds = {{RDMA_RAW_KIND_QP, "qp"},
                               {RDMA_RAW_KIND_CQ, "cq"},
                               {RDMA_RAW_KIND_MR, "mr"},
                               {RDMA_RAW_KIND_SRQ, "srq"}};
  return kKinds;
}

const Layout& header_layout() {
  using Record = rdma_raw_hdr;
  static const Layout kHeader =
      layout_of<Record>({{FIELD(kind, kName, &kind_names()), FIELD(id),
                          FIELD(driver, kName, &kDrivers), FIELD(version)}});
  return kHeader;
}

const Layout* find_layout(unsigned driver, unsigned kind) {
  static const std::map<std::pair<unsigned, unsigned>, Layout> kLayouts = {
      {{RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_QP}, rxe_qp()},
      {{RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_CQ}, cq()},
      {{RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_MR}, mr()},
      {{RDMA_RAW_DRIVER_RXE, RDMA_RAW_KIND_SRQ}, srq()},
      {{RDMA_RAW_DRIVER_SIW, RDMA_RAW_KIND_QP}, siw_qp()},
      {{RDMA_RAW_DRIVER_SIW, RDMA_RAW_KIND_CQ}, cq()},
      {{RDMA_RAW_DRIVER_SIW, RDMA_RAW_KIND_MR}, mr()},
      {{RDMA_RAW_DRIVER_SIW, RDMA_RAW_KIND_SRQ}, srq()},
      {{RDMA_RAW_DRIVER_SIM, RDMA_RAW_KIND_QP}, layout_of<rdma_raw_qp>({any_qp()})}};
  const auto found = kLayouts.find({driver, kind});
  return found != kLayouts.end() ? &found->second : nullptr;
}

}  // namespace rdmalab
