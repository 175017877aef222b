// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <rdma/rdma_cma.h>

#include <memory>

#include "lib/guest.h"

namespace rdmalab::test {

struct Destroy {
  void operator()(ibv_context* context) const { ibv_close_device(context); }
  void operator()(ibv_pd* pd) const { ibv_dealloc_pd(pd); }
  void operator()(ibv_cq* cq) const { ibv_destroy_cq(cq); }
  void operator()(ibv_mr* mr) const { ibv_dereg_mr(mr); }
  void operator()(ibv_qp* qp) const { ibv_destroy_qp(qp); }
  void operator()(ibv_srq* srq) const { ibv_destroy_srq(srq); }
  void operator()(ibv_mw* window) const { ibv_dealloc_mw(window); }
  void operator()(ibv_comp_channel* channel) const { ibv_destroy_comp_channel(channel); }
  void operator()(ibv_ah* ah) const { ibv_destroy_ah(ah); }
};

template <typename T>
using Verb = std::unique_ptr<T, Destroy>;

inline constexpr unsigned kFullAccess =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

Verb<ibv_context> open_device(const std::string& name = device_name());
ibv_qp_attr query_qp(ibv_qp* qp);
void move_qp(ibv_qp* qp, ibv_qp_state state, ibv_qp_attr attributes, int mask);
// Where the device has that IPv4 address as a GID, if it has.
std::optional<uint8_t> gid_index(ibv_context* context, const std::string& address);
// From one IPv4 address to another over RoCE, with SL 0.
ibv_ah_attr ethernet_address(ibv_context* context, const std::string& own, const std::string& peer);
// Takes an RC or UC QP to RTS without a CM. Both PSNs are 0.
void connect_qp(ibv_qp* qp, const ibv_ah_attr& address, uint32_t peer_qpn, uint8_t timeout,
                uint8_t retries);

// Takes a UD QP to RTS.
void start_datagrams(ibv_qp* qp, uint32_t qkey);

// Waits for the event of an armed CQ, and acknowledges it.
void await_cq_event(ibv_comp_channel* channel);

// What one end of a connection needs: a PD, a CQ and a registered buffer.
class Resources {
 public:
  static constexpr uint32_t kDepth = 16;

  explicit Resources(ibv_context* context);

  ibv_pd* pd() const { return pd_.get(); }
  ibv_cq* cq() const { return cq_.get(); }
  ibv_mr* mr() const { return mr_.get(); }
  std::string& buffer() { return buffer_; }

  ibv_qp_init_attr qp_attributes(ibv_qp_type type = IBV_QPT_RC) const;
  Verb<ibv_qp> new_qp(ibv_qp_type type = IBV_QPT_RC) const;
  Verb<ibv_cq> new_cq(ibv_comp_channel* channel = nullptr) const;
  Verb<ibv_mr> new_mr();

  void post_receive(ibv_qp* qp);
  // The request's buffer and flags are filled in.
  void post(ibv_qp* qp, uint32_t length, ibv_send_wr request);
  void post_send(ibv_qp* qp, uint32_t length);
  // These two wait until the request is done.
  void access(ibv_qp* qp, ibv_wr_opcode opcode, uint32_t length, uint64_t address, uint32_t rkey);
  void send_datagram(ibv_qp* qp, rdma_ud_param to, uint32_t length);
  ibv_wc next_completion();
  // Throws unless that is a success.
  ibv_wc complete();

 private:
  std::string buffer_ = std::string(8192, '\0');
  Verb<ibv_pd> pd_;
  Verb<ibv_comp_channel> channel_;
  Verb<ibv_cq> cq_;
  Verb<ibv_mr> mr_;
};

}  // namespace rdmalab::test
