// SPDX-License-Identifier: GPL-2.0
// Objects are queried, resized and destroyed while a connection uses them.

#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

void query_all(CmId& end) {
  ibv_context* context = end.get()->verbs;
  ibv_device_attr_ex device{};
  ibv_port_attr port{};
  ibv_gid gid{};
  Errno{ibv_query_device_ex(context, nullptr, &device)}.check("ibv_query_device_ex");
  Errno{ibv_query_port(context, 1, &port)}.check("ibv_query_port");
  checked(ibv_query_gid(context, 1, 0, &gid), "ibv_query_gid");
  require(port.state == IBV_PORT_ACTIVE, "the port is active");
  require(ibv_query_port(context, 2, &port) != 0, "a port that is not there is refused");
  require(query_qp(end.qp()).cap.max_send_wr >= Resources::kDepth,
          "a QP has the room it was given");
}

void wait_on_a_channel() {
  Verb<ibv_comp_channel> channel;
  Verb<ibv_cq> cq;
  Pair pair(pair_listener(), [&](CmId& far, ibv_qp_init_attr& attributes) {
    channel.reset(made(ibv_create_comp_channel(far.get()->verbs), "ibv_create_comp_channel"));
    cq.reset(made(ibv_create_cq(far.get()->verbs, 8, nullptr, channel.get(), 0), "ibv_create_cq"));
    attributes.recv_cq = cq.get();
  });
  Errno{ibv_req_notify_cq(cq.get(), 0)}.check("ibv_req_notify_cq");
  pair.far->resources().post_receive(pair.far->qp());
  pair.near.resources().post_send(pair.near.qp(), 100);
  await_cq_event(channel.get());
}

WORKLOAD(in_use) {
  // The kernel takes apart all that a process leaves. This comes first, as a child cannot use its
  // parent's devices.
  const size_t before = rc_qps();
  in_child([] {
    Pair pair;
    pair.exchange();
    pair.far->resources().post_receive(pair.far->qp());
    _exit(0);
    return std::string();
  });
  await("the QPs of an ended process to go", [&] { return rc_qps() <= before; });

  Pair pair;
  query_all(pair.near);
  Resources& far = pair.far->resources();
  far.post_receive(pair.far->qp());
  pair.near.resources().buffer().replace(0, 500, pattern(500, 1));
  pair.near.resources().post_send(pair.near.qp(), 500);
  pair.near.resources().complete();
  for (const int size : {1000, 40}) {
    if (const Errno error{ibv_resize_cq(far.cq(), size)}; error.value != EOPNOTSUPP)
      error.check("ibv_resize_cq");
  }
  compare(far.buffer().substr(0, far.complete().byte_len), pattern(500, 1),
          "a message across a resize");
  // siw's library unmaps the queue before it asks the kernel.
  require(fabric() == "iwarp" || ibv_destroy_cq(far.cq()) == EBUSY,
          "a CQ with a QP cannot be destroyed");
  require(ibv_dealloc_pd(far.pd()) == EBUSY, "a PD with a QP cannot be destroyed");
  pair.exchange();

  for (unsigned i = 0; i < Resources::kDepth / 2; ++i) {
    far.post_receive(pair.far->qp());
    pair.near.resources().post_send(pair.near.qp(), 8000);
  }
  rdma_destroy_qp(pair.near.get());
  wait_on_a_channel();
}

}  // namespace
}  // namespace rdmalab::test
