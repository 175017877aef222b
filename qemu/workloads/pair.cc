// SPDX-License-Identifier: GPL-2.0
#include "workloads/pair.h"

#include "lib/infiniband.h"

namespace rdmalab::test {

bool has_second_adapter() {
  return !environment("RDMALAB_DEV2").empty();
}

std::unique_ptr<Listener> pair_listener(rdma_port_space space, bool ipv6) {
  if (has_second_adapter()) return far_listener(ipv6 ? from_lab("RDMALAB_ADDR2_6") : "", space);
  return std::make_unique<Listener>(ipv6 ? address6() : address(), space);
}

Pair::Pair(std::unique_ptr<Listener> listener, const PassiveShape& shape)
    : server(std::move(listener)) {
  near.resolve_address(server->where());
  near.resolve_route();
  far = establish(near, *server, shape);
}

void Pair::exchange(size_t size) {
  compare(transfer(near, *far, pattern(size, 1)), pattern(size, 1), "a message");
  compare(transfer(*far, near, pattern(size, 2)), pattern(size, 2), "an answer");
}

void Pair::disconnect() {
  checked(rdma_disconnect(near.get()), "rdma_disconnect");
  far->expect(RDMA_CM_EVENT_DISCONNECTED);
  // On iWARP it has nothing left to do, and may say so.
  rdma_disconnect(far->get());
  near.expect(RDMA_CM_EVENT_DISCONNECTED);
}

Region::Region(ibv_pd* pd, std::string content, unsigned access)
    : bytes(std::move(content)),
      mr(made(ibv_reg_mr(pd, bytes.data(), bytes.size(), access), "ibv_reg_mr")) {}

ibv_send_wr request_for(ibv_wr_opcode opcode, uint64_t address, uint32_t rkey) {
  ibv_send_wr request{};
  request.opcode = opcode;
  request.wr.rdma = {address, rkey};
  return request;
}

void post_send(ibv_qp* qp, ibv_send_wr request, Pieces pieces) {
  request.sg_list = pieces.data();
  request.num_sge = static_cast<int>(pieces.size());
  request.send_flags |= IBV_SEND_SIGNALED;
  ibv_send_wr* bad = nullptr;
  Errno{ibv_post_send(qp, &request, &bad)}.check("ibv_post_send");
}

void post_receive(ibv_qp* qp, Pieces pieces) {
  ibv_recv_wr request{0, nullptr, pieces.data(), static_cast<int>(pieces.size())};
  ibv_recv_wr* bad = nullptr;
  Errno{qp->srq != nullptr ? ibv_post_srq_recv(qp->srq, &request, &bad)
                           : ibv_post_recv(qp, &request, &bad)}
      .check("cannot post a receive");
}

ibv_wc_status outcome_of(CmId& end, const ibv_send_wr& request, const Pieces& pieces) {
  post_send(end.qp(), request, pieces);
  return end.resources().next_completion().status;
}

void carry_out(CmId& end, const ibv_send_wr& request, const Pieces& pieces) {
  post_send(end.qp(), request, pieces);
  end.resources().complete();
}

void await_event(ibv_context* context, ibv_event_type type) {
  for (ibv_async_event event{};;) {
    if (!becomes_readable(context->async_fd))
      throw Error("the event \"{}\" did not come", ibv_event_type_str(type));
    checked(ibv_get_async_event(context, &event), "ibv_get_async_event");
    ibv_ack_async_event(&event);
    if (event.event_type == type) return;
  }
}

}  // namespace rdmalab::test
