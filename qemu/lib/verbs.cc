// SPDX-License-Identifier: GPL-2.0
#include "lib/verbs.h"

#include <arpa/inet.h>

namespace rdmalab::test {

Verb<ibv_context> open_device(const std::string& name) {
  const std::unique_ptr<ibv_device*, decltype(&ibv_free_device_list)> list(
      made(ibv_get_device_list(nullptr), "ibv_get_device_list"), ibv_free_device_list);
  for (ibv_device** device = list.get(); *device != nullptr; ++device) {
    if (name == ibv_get_device_name(*device))
      return Verb<ibv_context>(made(ibv_open_device(*device), name));
  }
  throw Error("libibverbs does not see {}", name);
}

ibv_qp_attr query_qp(ibv_qp* qp) {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr initial{};
  Errno{ibv_query_qp(qp, &attributes, IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP, &initial)}.check(
      "ibv_query_qp");
  return attributes;
}

void move_qp(ibv_qp* qp, ibv_qp_state state, ibv_qp_attr attributes, int mask) {
  attributes.qp_state = state;
  Errno{ibv_modify_qp(qp, &attributes, mask | IBV_QP_STATE)}.check("ibv_modify_qp");
}

namespace {

ibv_gid gid_of(const std::string& address) {
  ibv_gid gid{};
  inet_pton(AF_INET6, ("::ffff:" + address).c_str(), gid.raw);
  return gid;
}

}  // namespace

std::optional<uint8_t> gid_index(ibv_context* context, const std::string& address) {
  const ibv_gid wanted = gid_of(address);
  for (uint8_t index = 0; index < 32; ++index) {
    ibv_gid gid{};
    if (ibv_query_gid(context, 1, index, &gid) == 0 && std::ranges::equal(gid.raw, wanted.raw))
      return index;
  }
  return std::nullopt;
}

ibv_ah_attr ethernet_address(ibv_context* context, const std::string& own,
                             const std::string& peer) {
  ibv_ah_attr address{};
  address.is_global = address.port_num = address.grh.hop_limit = 1;
  address.grh.sgid_index = gid_index(context, own).value();
  address.grh.dgid = gid_of(peer);
  return address;
}

void connect_qp(ibv_qp* qp, const ibv_ah_attr& address, uint32_t peer_qpn, uint8_t timeout,
                uint8_t retries) {
  const auto if_reliable = [&](int mask) { return qp->qp_type == IBV_QPT_RC ? mask : 0; };
  ibv_qp_attr attributes{};
  attributes.port_num = attributes.max_rd_atomic = attributes.max_dest_rd_atomic = 1;
  attributes.qp_access_flags = kFullAccess;
  attributes.path_mtu = IBV_MTU_1024;
  attributes.dest_qp_num = peer_qpn;
  attributes.ah_attr = address;
  attributes.timeout = timeout;
  attributes.retry_cnt = retries;
  move_qp(qp, IBV_QPS_INIT, attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
  move_qp(qp, IBV_QPS_RTR, attributes,
          IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
              if_reliable(IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  move_qp(qp, IBV_QPS_RTS, attributes,
          IBV_QP_SQ_PSN | if_reliable(IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                                      IBV_QP_MAX_QP_RD_ATOMIC));
}

void start_datagrams(ibv_qp* qp, uint32_t qkey) {
  ibv_qp_attr attributes{};
  attributes.port_num = 1;
  attributes.qkey = qkey;
  move_qp(qp, IBV_QPS_INIT, attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
  move_qp(qp, IBV_QPS_RTR, attributes, 0);
  move_qp(qp, IBV_QPS_RTS, attributes, IBV_QP_SQ_PSN);
}

void await_cq_event(ibv_comp_channel* channel) {
  if (!becomes_readable(channel->fd)) throw Error("no completion came");
  ibv_cq* raised = nullptr;
  void* unused = nullptr;
  checked(ibv_get_cq_event(channel, &raised, &unused), "ibv_get_cq_event");
  ibv_ack_cq_events(raised, 1);
}

Resources::Resources(ibv_context* context)
    : pd_(made(ibv_alloc_pd(context), "ibv_alloc_pd")),
      channel_(made(ibv_create_comp_channel(context), "ibv_create_comp_channel")),
      cq_(new_cq(channel_.get())),
      mr_(new_mr()) {}

ibv_qp_init_attr Resources::qp_attributes(ibv_qp_type type) const {
  ibv_qp_init_attr attributes{};
  attributes.send_cq = attributes.recv_cq = cq();
  attributes.cap = {kDepth, kDepth, 2, 3, 0};
  attributes.qp_type = type;
  return attributes;
}

Verb<ibv_qp> Resources::new_qp(ibv_qp_type type) const {
  ibv_qp_init_attr attributes = qp_attributes(type);
  return Verb<ibv_qp>(made(ibv_create_qp(pd(), &attributes), "ibv_create_qp"));
}

Verb<ibv_cq> Resources::new_cq(ibv_comp_channel* channel) const {
  return Verb<ibv_cq>(
      made(ibv_create_cq(pd()->context, 4 * kDepth, nullptr, channel, 0), "ibv_create_cq"));
}

Verb<ibv_mr> Resources::new_mr() {
  return Verb<ibv_mr>(
      made(ibv_reg_mr(pd(), buffer_.data(), buffer_.size(), kFullAccess), "ibv_reg_mr"));
}

void Resources::post_receive(ibv_qp* qp) {
  ibv_sge piece{reinterpret_cast<uintptr_t>(buffer_.data()), static_cast<uint32_t>(buffer_.size()),
                mr_->lkey};
  ibv_recv_wr request{0, nullptr, &piece, 1};
  ibv_recv_wr* bad = nullptr;
  Errno{ibv_post_recv(qp, &request, &bad)}.check("ibv_post_recv");
}

void Resources::post(ibv_qp* qp, uint32_t length, ibv_send_wr request) {
  ibv_sge piece{reinterpret_cast<uintptr_t>(buffer_.data()), length, mr_->lkey};
  request.sg_list = &piece;
  request.num_sge = 1;
  request.send_flags = IBV_SEND_SIGNALED;
  ibv_send_wr* bad = nullptr;
  Errno{ibv_post_send(qp, &request, &bad)}.check("ibv_post_send");
}

void Resources::post_send(ibv_qp* qp, uint32_t length) {
  ibv_send_wr request{};
  request.opcode = IBV_WR_SEND;
  post(qp, length, request);
}

void Resources::access(ibv_qp* qp, ibv_wr_opcode opcode, uint32_t length, uint64_t address,
                       uint32_t rkey) {
  ibv_send_wr request{};
  request.opcode = opcode;
  request.wr.rdma = {address, rkey};
  post(qp, length, request);
  complete();
}

void Resources::send_datagram(ibv_qp* qp, rdma_ud_param to, uint32_t length) {
  const Verb<ibv_ah> address(made(ibv_create_ah(pd(), &to.ah_attr), "ibv_create_ah"));
  ibv_send_wr request{};
  request.opcode = IBV_WR_SEND;
  request.wr.ud = {address.get(), to.qp_num, to.qkey};
  post(qp, length, request);
  // A multicast comes back to its sender.
  while (complete().opcode != IBV_WC_SEND) continue;
}

ibv_wc Resources::next_completion() {
  ibv_wc completion{};
  const auto came = [&] { return ibv_poll_cq(cq(), 1, &completion) == 1; };
  while (!came()) {
    Errno{ibv_req_notify_cq(cq(), 0)}.check("ibv_req_notify_cq");
    // One that came before the CQ was armed raises no event.
    if (came()) break;
    await_cq_event(channel_.get());
  }
  return completion;
}

ibv_wc Resources::complete() {
  const ibv_wc completion = next_completion();
  if (completion.status != IBV_WC_SUCCESS)
    throw Error("a request failed: {}", ibv_wc_status_str(completion.status));
  return completion;
}

}  // namespace rdmalab::test
