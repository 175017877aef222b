// SPDX-License-Identifier: GPL-2.0
// Two ends of a connection, on two adapters where the fabric has them.
#pragma once

#include "lib/cm.h"
#include "workloads/workload.h"

namespace rdmalab::test {

bool has_second_adapter();
// By default at the far end's IPv4 address.
std::unique_ptr<Listener> pair_listener(rdma_port_space space = RDMA_PS_TCP, bool ipv6 = false);

struct Pair {
  explicit Pair(std::unique_ptr<Listener> listener = pair_listener(),
                const PassiveShape& shape = {});

  // Both ways, with the data compared.
  void exchange(size_t size = 3000);
  void disconnect();

  std::unique_ptr<Listener> server;
  CmId near;
  std::unique_ptr<CmId> far;
};

// Registered memory.
struct Region {
  Region(ibv_pd* pd, std::string content, unsigned access = kFullAccess);

  uint64_t address(size_t offset = 0) const {
    return reinterpret_cast<uintptr_t>(bytes.data()) + offset;
  }
  ibv_sge piece(size_t offset, size_t length) const {
    return {address(offset), static_cast<uint32_t>(length), mr->lkey};
  }
  ibv_sge whole() const { return piece(0, bytes.size()); }

  std::string bytes;
  Verb<ibv_mr> mr;
};

using Pieces = std::vector<ibv_sge>;

ibv_send_wr request_for(ibv_wr_opcode opcode, uint64_t address = 0, uint32_t rkey = 0);
void post_send(ibv_qp* qp, ibv_send_wr request, Pieces pieces);
void post_receive(ibv_qp* qp, Pieces pieces);
// Posts it, and waits for its completion.
ibv_wc_status outcome_of(CmId& end, const ibv_send_wr& request, const Pieces& pieces);
void carry_out(CmId& end, const ibv_send_wr& request, const Pieces& pieces);
// Passes over events of other types.
void await_event(ibv_context* context, ibv_event_type type);

}  // namespace rdmalab::test
