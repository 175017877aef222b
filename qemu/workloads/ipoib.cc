// SPDX-License-Identifier: GPL-2.0
// IP over InfiniBand, between the two adapters.

#include "lib/infiniband.h"
#include "workloads/broadcast.h"
#include "workloads/pair.h"
#include "workloads/stream.h"

namespace rdmalab::test {
namespace {

constexpr size_t kIpoibBytes = 300'000;

// `commands` are ip's, a line each. A "#" stands for the adapter's number, and a "@" for one more.
void on_both_adapters(const std::string& commands) {
  const auto on = [&](unsigned number) {
    const std::string own = replace_all(commands, "#", std::to_string(number));
    output_of({words("ip -batch -")}, replace_all(own, "@", std::to_string(number + 1)) + "\n");
  };
  on(0);
  on_far_side([&] { on(1); });
}

void stream_over(const std::string& interface, const std::string& far_address) {
  const fs::path folder = "/sys/class/net/" + interface;
  await_link_change("a carrier on " + interface,
                    [&] { return read_number(folder / "carrier") == 1; });
  std::optional<StreamListener> server;
  on_far_side([&] { server.emplace(far_address); });
  const int64_t before = read_number(folder / "statistics/tx_bytes");
  const auto [near, far] = server->connection();
  pour(near, far, kIpoibBytes);
  pour(far, near, kIpoibBytes);
  hang_up(near, far);
  require(read_number(folder / "statistics/tx_bytes") > before + int64_t{kIpoibBytes},
          "the data passes " + interface);
  server->socket = {};
  require(server->knock().value == ECONNREFUSED, "a closed port refuses");
}

WORKLOAD(ipoib) {
  if (!has_second_adapter()) throw Unavailable("the topology has only one live adapter");
  stream_over("ib0", from_lab("RDMALAB_ADDR2"));
  if (has_ipv6()) stream_over("ib0", from_lab("RDMALAB_ADDR2_6"));

  // On children, so that the interfaces of RDMA CM stay as they are.
  for (const std::string mode : {"datagram", "connected"}) {
    if (mode == "connected" && !fs::exists("/sys/class/net/ib0/mode")) continue;
    Setup setup;
    const size_t before = rc_qps();
    on_both_adapters("link add link ib# name child# type ipoib mode " + mode);
    setup.at_end([] { on_both_adapters("link del child#"); });
    on_both_adapters("address add 198.51.100.@/24 dev child#\nlink set child# up");
    stream_over("child0", "198.51.100.2");
    require(mode == "datagram" || rc_qps() > before, "the connected mode uses RC QPs");
    // IPoIB destroys an interface's CQs without waiting for the work that destroys its QPs.
    on_both_adapters("link set child# down");
    await("the end of the connections", [&] { return rc_qps() <= before; });
    setup.end();
  }
}

}  // namespace
}  // namespace rdmalab::test
