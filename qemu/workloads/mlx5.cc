// SPDX-License-Identifier: GPL-2.0
// What only a driver of hardware has: its probe, its counters, and mlx5's own verbs.

#include "lib/mlx5.h"

#include <infiniband/mlx5dv.h>

#include "lib/infiniband.h"
#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, std::function<void(T*)>>;

// On an adapter of its own, so that the subnet stays as it is.
WORKLOAD(probe) {
  const EthernetAdapter adapter;
  require(EthernetAdapter::is_registered(), "the driver binds to a new adapter");
  const Verb<ibv_context> context = open_device(EthernetAdapter::kName);
  // With a second user, the driver turns loopback on.
  const Verb<ibv_context> second = open_device(EthernetAdapter::kName);
  const Resources resources(context.get());
  ibv_port_attr port{};
  Errno{ibv_query_port(context.get(), 1, &port)}.check("ibv_query_port");
  require(port.link_layer == IBV_LINK_LAYER_ETHERNET, "its port is Ethernet");
}

WORKLOAD(counters) {
  const std::string far = has_second_adapter() ? from_lab("RDMALAB_DEV2") : device_name();
  const std::string link = " link " + far + "/1";
  const auto packets = [&] { return std::stoll(port_attribute(far, "counters/port_rcv_packets")); };
  const int64_t before = packets();
  Pair pair;
  const Region target(pair.far->resources().pd(), pattern(100, 1));
  const Region source(pair.near.resources().pd(), pattern(100, 2));
  run(fmt::format("rdma statistic qp bind{} lqpn {}", link, pair.far->qp()->qp_num));
  carry_out(pair.near, request_for(IBV_WR_RDMA_WRITE, target.address(), target.mr->rkey),
            {source.whole()});
  require(contains(run("rdma statistic qp show" + link), "rx_write_requests 1 "),
          "a QP's own counters count its write");
  require(contains(run("rdma statistic show" + link), "rx_write_requests"), "a port has counters");
  require(packets() > before && port_attribute(far, "counters/port_rcv_errors") == "0",
          "a port counts its packets");
  for (const std::string kind : {"qp", "cq", "mr"})
    require(contains(run("rdma -j -r res show " + kind), "data"),
            "there are raw dumps of a " + kind);
  pair.disconnect();
}

WORKLOAD(dm) {
  constexpr size_t kSize = 4096;
  Pair pair;
  ibv_alloc_dm_attr wanted{kSize, 0, 0};
  const Owned<ibv_dm> memory(made(ibv_alloc_dm(pair.far->get()->verbs, &wanted), "ibv_alloc_dm"),
                             ibv_free_dm);
  const Verb<ibv_mr> mr(made(ibv_reg_dm_mr(pair.far->resources().pd(), memory.get(), 0, kSize,
                                           kFullAccess | IBV_ACCESS_ZERO_BASED),
                             "ibv_reg_dm_mr"));
  const Region source(pair.near.resources().pd(), pattern(kSize, 1));
  carry_out(pair.near, request_for(IBV_WR_RDMA_WRITE, 0, mr->rkey), {source.whole()});
  std::string copy(kSize, '\0');
  Errno{ibv_memcpy_from_dm(copy.data(), memory.get(), 0, kSize)}.check("ibv_memcpy_from_dm");
  compare(copy, source.bytes, "a write to device memory");
  pair.disconnect();
}

// DEVX lets a program send commands to the firmware.
WORKLOAD(devx) {
  constexpr uint32_t kAllocPd = 0x800, kQueryCaps = 0x100;
  const Verb<ibv_context> plain = open_device();
  mlx5dv_context_attr direct{MLX5DV_CONTEXT_FLAGS_DEVX, 0};
  const Verb<ibv_context> context(made(mlx5dv_open_device(plain->device, &direct), "open DEVX"));
  std::array<uint32_t, 4> in{htonl(kQueryCaps << 16)};
  std::vector<uint32_t> out(1028);
  Errno{mlx5dv_devx_general_cmd(context.get(), in.data(), sizeof(in), out.data(), 4 * out.size())}
      .check("QUERY_HCA_CAP");
  require(std::ranges::count(out, 0U) < std::ssize(out), "the adapter has capabilities");

  std::string bytes(8192, '\0');
  const Owned<mlx5dv_devx_umem> umem(
      made(mlx5dv_devx_umem_reg(context.get(), bytes.data(), bytes.size(), IBV_ACCESS_LOCAL_WRITE),
           "mlx5dv_devx_umem_reg"),
      mlx5dv_devx_umem_dereg);
  const Owned<mlx5dv_devx_uar> uar(
      made(mlx5dv_devx_alloc_uar(context.get(), MLX5DV_UAR_ALLOC_TYPE_NC), "mlx5dv_devx_alloc_uar"),
      mlx5dv_devx_free_uar);
  in = {htonl(kAllocPd << 16)};
  const Owned<mlx5dv_devx_obj> pd(
      made(mlx5dv_devx_obj_create(context.get(), in.data(), sizeof(in), out.data(), sizeof(in)),
           "ALLOC_PD"),
      mlx5dv_devx_obj_destroy);
  const Owned<mlx5dv_devx_event_channel> channel(
      made(mlx5dv_devx_create_event_channel(context.get(), {}), "a channel for events"),
      mlx5dv_devx_destroy_event_channel);
  uint16_t catastrophe = 0x05, port_change = 0x09;
  Errno{mlx5dv_devx_subscribe_devx_event(channel.get(), pd.get(), 2, &catastrophe, 1)}.check(
      "subscribe to an object's events");
  Errno{mlx5dv_devx_subscribe_devx_event(channel.get(), nullptr, 2, &port_change, 2)}.check(
      "subscribe to the port's events");
  disturb_adapter("event", device_name() + " pkey-change").check("raise an event");
  require(becomes_readable(channel->fd), "an event arrives");
}

}  // namespace
}  // namespace rdmalab::test
