// SPDX-License-Identifier: GPL-2.0
// UC and UD QPs, and multicast.

#include <arpa/inet.h>

#include "lib/infiniband.h"
#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

constexpr uint32_t kLabQkey = 0x11111111;
constexpr size_t kDatagramSize = 900;

// A QP that no CM knows of.
struct BareEnd {
  BareEnd(bool is_far, ibv_qp_type type)
      : device(is_far && has_second_adapter() ? from_lab("RDMALAB_DEV2") : device_name()),
        qp(resources.new_qp(type)) {}

  ibv_ah_attr way_to(const BareEnd& other) const {
    if (!is_infiniband()) return ethernet_address(context.get(), address(), address());
    ibv_ah_attr way{};
    way.port_num = 1;
    way.dlid = static_cast<uint16_t>(std::stoi(lid_of(other.device)));
    return way;
  }

  void require_flush() {
    resources.post_receive(qp.get());
    move_qp(qp.get(), IBV_QPS_ERR, {}, 0);
    require(resources.next_completion().status == IBV_WC_WR_FLUSH_ERR, "the error state flushes");
    move_qp(qp.get(), IBV_QPS_RESET, {}, 0);
  }

  std::string device;
  Verb<ibv_context> context = open_device(device);
  Resources resources{context.get()};
  Verb<ibv_qp> qp;
};

void send_pattern(Resources& from, ibv_qp* qp, const rdma_ud_param& to, unsigned seed) {
  from.buffer().replace(0, kDatagramSize, pattern(kDatagramSize, seed));
  from.send_datagram(qp, to, kDatagramSize);
}

void check_pattern(Resources& to, const ibv_wc& completion, unsigned seed) {
  compare(to.buffer().substr(sizeof(ibv_grh), completion.byte_len - sizeof(ibv_grh)),
          pattern(kDatagramSize, seed), "a datagram");
}

ibv_wc receive_pattern(Resources& to, unsigned seed) {
  const ibv_wc completion = to.complete();
  check_pattern(to, completion, seed);
  return completion;
}

WORKLOAD(uc) {
  BareEnd near(false, IBV_QPT_UC), far(true, IBV_QPT_UC);
  const Region target(far.resources.pd(), pattern(10'000, 0));
  // A QP that has been reset can be connected again.
  for (const unsigned round : {1U, 2U}) {
    connect_qp(near.qp.get(), near.way_to(far), far.qp->qp_num, 0, 0);
    connect_qp(far.qp.get(), far.way_to(near), near.qp->qp_num, 0, 0);
    for (const ibv_wr_opcode opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM}) {
      const Region source(near.resources.pd(), pattern(10'000, 10 * round + opcode));
      post_receive(far.qp.get(), {target.whole()});
      post_send(near.qp.get(), request_for(opcode, target.address(), target.mr->rkey),
                {source.whole()});
      near.resources.complete();
      far.resources.complete();
      compare(target.bytes, source.bytes, "a UC message");
    }
    far.require_flush();
    near.require_flush();
  }
}

WORKLOAD(ud) {
  BareEnd near(false, IBV_QPT_UD), far(true, IBV_QPT_UD);
  start_datagrams(near.qp.get(), kLabQkey);
  start_datagrams(far.qp.get(), kLabQkey);
  far.resources.post_receive(far.qp.get());
  // The first has the wrong key, and is dropped.
  send_pattern(near.resources, near.qp.get(), {nullptr, 0, near.way_to(far), far.qp->qp_num, 1}, 1);
  send_pattern(near.resources, near.qp.get(),
               {nullptr, 0, near.way_to(far), far.qp->qp_num, kLabQkey}, 2);
  ibv_wc request = receive_pattern(far.resources, 2);

  rdma_ud_param sender{nullptr, 0, {}, request.src_qp, kLabQkey};
  checked(ibv_init_ah_from_wc(far.context.get(), 1, &request,
                              reinterpret_cast<ibv_grh*>(far.resources.buffer().data()),
                              &sender.ah_attr),
          "ibv_init_ah_from_wc");
  near.resources.post_receive(near.qp.get());
  send_pattern(far.resources, far.qp.get(), sender, 3);
  receive_pattern(near.resources, 3);
  far.require_flush();
}

WORKLOAD(multicast) {
  const std::string group = "239.7.7.7";
  const auto join = [&](CmId& id, const std::string& own) {
    const Event event = id.join(own, group);
    require(event.type == RDMA_CM_EVENT_MULTICAST_JOIN, "a join works");
    return event.ud;
  };
  CmId sender(RDMA_PS_UDP), near(RDMA_PS_UDP);
  std::optional<CmId> far;
  const rdma_ud_param all = join(sender, address());
  join(near, address());
  if (has_second_adapter())
    on_far_side([&] { join(far.emplace(RDMA_PS_UDP), from_lab("RDMALAB_ADDR2")); });

  send_pattern(sender.resources(), sender.qp(), all, 1);
  receive_pattern(near.resources(), 1);
  if (far) {
    // The SA answers a join before it routes the group, and no event says when it has.
    ibv_wc completion{};
    await("a multicast to reach the other adapter", [&] {
      send_pattern(near.resources(), near.qp(), all, 1);
      return ibv_poll_cq(far->resources().cq(), 1, &completion) == 1;
    });
    require(completion.status == IBV_WC_SUCCESS, "a multicast is received");
    check_pattern(far->resources(), completion, 1);
  }

  require(ibv_destroy_qp(near.qp()) == EBUSY, "a QP in a group cannot be destroyed");
  sockaddr_storage where = socket_address(group, 0);
  checked(rdma_leave_multicast(near.get(), reinterpret_cast<sockaddr*>(&where)),
          "rdma_leave_multicast");
  require(rdma_leave_multicast(near.get(), reinterpret_cast<sockaddr*>(&where)) != 0,
          "a group cannot be left twice");
}

}  // namespace
}  // namespace rdmalab::test
