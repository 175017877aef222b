// SPDX-License-Identifier: GPL-2.0
// Operations that make connections.

#include <linux/rtnetlink.h>
#include <net/if.h>

#include "lib/infiniband.h"
#include "lib/kernel_consumer.h"
#include "lib/sl_map.h"
#include "live/request.h"
#include "soak/operations.h"

namespace rdmalab::soak {
namespace {

using namespace test;

std::unique_ptr<Listener> listener() {
  return is_infiniband() ? far_listener() : std::make_unique<Listener>();
}

void exchange(Turn& turn, CmId& one, CmId& other) {
  // iWARP's active side must speak first.
  for (unsigned round = 0, rounds = 1 + turn.below(8); round < rounds; ++round) {
    const std::string data = turn.bytes(1 + turn.below(8192));
    const bool forth = round == 0 || turn.below(2) == 0;
    require((forth ? transfer(one, other, data) : transfer(other, one, data)) == data,
            "the data changed on its way");
  }
}

void await_port(const std::string& device) {
  const fs::path state = "/sys/class/infiniband/" + device + "/ports/1/state";
  require(eventually([&] { return contains(read_file(state), "ACTIVE"); }), "the port stays down");
}

void set_ethernet(bool up) {
  netlink::Request request(RTM_NEWLINK, NLM_F_ACK);
  auto& header = request.header<ifinfomsg>();
  header.ifi_change = IFF_UP;
  header.ifi_flags = up ? IFF_UP : 0;
  request.put(IFLA_IFNAME, "lab0");
  request.send(NETLINK_ROUTE, "cannot change lab0");
  if (up) await_port(device_name());
}

}  // namespace

void connect_and_send(Turn& turn) {
  const auto server = listener();
  CmId client;
  int wanted = 0;
  const auto change_sl = [&] {
    for (unsigned changes = turn.below(3); changes > 0; --changes) {
      const unsigned sl = turn.below(20);
      require(client.set_service_level(sl).value == (sl < 16 ? 0 : EINVAL), "the setter erred");
      if (sl < 16) wanted = static_cast<int>(sl);
    }
  };
  change_sl();
  client.resolve_address(server->where());
  change_sl();
  client.resolve_route();
  const auto passive = establish(client, *server);
  if (fabric() != "iwarp")
    require(client.qp_sl() == wanted && passive->qp_sl() == wanted, "a QP has another SL");
  exchange(turn, client, *passive);
  if (turn.below(2) == 0) rdma_disconnect(turn.below(2) == 0 ? client.get() : passive->get());
}

void reject(Turn& turn) {
  const auto server = listener();
  KernelCmId client;
  client.resolve(server->where());
  client.connect().check("rdma_connect");
  const auto request = server->next_request();
  std::string data = turn.bytes(1 + turn.below(148));
  request->reject(data).check("rdma_reject");
  if (fabric() != "iwarp") data.resize(148);
  require(reject_data(client.expect(RDMA_CM_EVENT_REJECTED)) == data, "the reject's data changed");
}

// Workers share the map, so each write has one SL throughout, and a read must show no mixture.
void write_map(Turn& turn) {
  const fs::path folder = "/sys/kernel/config/rdma_cm/" + device_name();
  fs::create_directory(folder);
  const fs::path file = folder / "ports/1/service_level_map";
  const unsigned sl = turn.below(16);
  std::string text = "\n";
  for (unsigned port = turn.below(65); port > 0; --port) text += fmt::format("{}={} ", port, sl);
  try_write(file, text).check("write the map");
  require(try_write(file, text + "x" + replace_all(turn.bytes(turn.below(99)), "#", "")).value ==
              EINVAL,
          "the map took bad text");

  const Strings entries = words(read_file(file));
  for (const std::string& entry : entries)
    require(split(entry, '=').at(1) == split(entries[0], '=').at(1), "the map is torn");
}

// A connection is up while the link fails, and the next one must work.
// Only InfiniBand has one. It holds for the operations that follow.
void change_link_rate(Turn& turn) {
  constexpr std::array<uint64_t, 4> kRates = {0, 10'000'000, 100'000'000, 100'000'000'000};
  const auto server = listener();
  CmId client;
  const auto passive = connect(client, *server);
  if (is_infiniband()) set_link_rate(kRates.at(turn.below(kRates.size())));
  exchange(turn, client, *passive);
}

void fail_link(Turn& turn) {
  {
    const auto server = listener();
    CmId client;
    const auto passive = connect(client, *server);
    exchange(turn, client, *passive);
    // Only InfiniBand has a second adapter, and uses this.
    const std::string port = environment(turn.below(2) == 0 ? "RDMALAB_DEV" : "RDMALAB_DEV2");
    is_infiniband() ? set_link(port, false) : set_ethernet(false);
    client.resources().post_send(client.qp(), 100);
    dump(turn);
    is_infiniband() ? set_link(port, true) : set_ethernet(true);
    if (is_infiniband()) {
      await_port(port);
      keep_trying([&] {
        CmId probe;
        probe.resolve_address(server->where());
        probe.resolve_route();
      });
    }
  }
  std::optional<MadFault> delay;
  if (is_infiniband()) {
    delay.emplace(fmt::format("delay {} 1 {}",
                              Strings{"path-query", "req", "rep", "rtu"}.at(turn.below(4)),
                              1 + turn.below(300)));
  }
  connect_and_send(turn);
}

}  // namespace rdmalab::soak
