// SPDX-License-Identifier: GPL-2.0
// What only a driver of hardware has: its probe, its counters, and mlx5's own verbs.

#include "lib/mlx5.h"

#include <fcntl.h>
#include <infiniband/mlx5dv.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mlx5-abi.h>
#include <sys/mman.h>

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

// Nothing arrives, as the port has no cable.
WORKLOAD(rss) {
  const EthernetAdapter adapter;
  const Verb<ibv_context> context = open_device(EthernetAdapter::kName);
  const Resources resources(context.get());
  ibv_wq_init_attr shape{nullptr,
                         IBV_WQT_RQ,
                         16,
                         1,
                         resources.pd(),
                         resources.cq(),
                         IBV_WQ_INIT_ATTR_FLAGS,
                         IBV_WQ_FLAGS_DELAY_DROP};
  const Owned<ibv_wq> queue(made(ibv_create_wq(context.get(), &shape), "ibv_create_wq"),
                            ibv_destroy_wq);
  ibv_wq_attr ready{IBV_WQ_ATTR_STATE, IBV_WQS_RDY, IBV_WQS_RESET, 0, 0};
  Errno{ibv_modify_wq(queue.get(), &ready)}.check("ibv_modify_wq");
  ibv_wq* only = queue.get();
  ibv_rwq_ind_table_init_attr entries{0, &only, 0};
  const Owned<ibv_rwq_ind_table> table(
      made(ibv_create_rwq_ind_table(context.get(), &entries), "a table of queues"),
      ibv_destroy_rwq_ind_table);
  std::array<uint8_t, 40> key{};
  ibv_qp_init_attr_ex spread{};
  spread.qp_type = IBV_QPT_RAW_PACKET;
  spread.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH;
  spread.pd = resources.pd();
  spread.rwq_ind_tbl = table.get();
  spread.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, key.size(), key.data(), IBV_RX_HASH_SRC_IPV4};
  const Verb<ibv_qp> qp(made(ibv_create_qp_ex(context.get(), &spread), "an RSS QP"));
  run("rdma res show qp");
  require(ibv_destroy_rwq_ind_table(table.get()) == EBUSY, "a table with a QP cannot be destroyed");
}

// As libmlx5 did before 2020: the kernel gives a context its UARs, and an offset names each.
WORKLOAD(uars) {
  constexpr uint32_t kRegisters = 8;
  const EthernetAdapter adapter;
  const Fd file = open_file(
      fs::path("/dev/infiniband") / open_device(EthernetAdapter::kName)->device->dev_name, O_RDWR);
  std::array<uint64_t, 32> answer{};
  struct {
    ib_uverbs_cmd_hdr header;
    uint64_t answer;
    mlx5_ib_alloc_ucontext_req_v2 wishes;
  } request{};
  request.header = {IB_USER_VERBS_CMD_GET_CONTEXT, sizeof(request) / 4, sizeof(answer) / 4};
  request.answer = reinterpret_cast<uintptr_t>(answer.data());
  request.wishes.total_num_bfregs = kRegisters;
  checked(write(file.get(), &request, sizeof(request)), "cannot get a context");
  const auto size = static_cast<size_t>(getpagesize());
  for (const size_t kind :
       {MLX5_IB_MMAP_REGULAR_PAGE, MLX5_IB_MMAP_NC_PAGE, MLX5_IB_MMAP_ALLOC_WC}) {
    void* page = mmap(nullptr, size, PROT_WRITE, MAP_SHARED, file.get(),
                      static_cast<off_t>((kind << 8 | 1) * size));
    // A newer driver tries write combining out before it offers that.
    if (page == MAP_FAILED && errno == EPERM && kind == MLX5_IB_MMAP_ALLOC_WC) continue;
    require(page != MAP_FAILED && munmap(page, size) == 0, "a UAR can be mapped");
  }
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
