// SPDX-License-Identifier: GPL-2.0
// Latency and bandwidth, as the distribution's perftest reports them.

#include <fcntl.h>

#include "bench/benchmarks.h"
#include "lib/devices.h"

namespace rdmalab::bench {
namespace {

using namespace test;

// A column of the result's row. The server runs behind `prefix`.
double run_pair(const std::string& test, const std::string& prefix,
                const std::string& server_device, const std::string& client_device,
                const std::string& host, size_t column) {
  const Fd null = open_file("/dev/null", O_WRONLY);
  Process server({.argv = words(fmt::format("{} {} -F -R -d {}", prefix, test, server_device)),
                  .out = null.get()});
  if (!eventually([&] { return contains(run(prefix + " rdma res show cm_id"), "LISTEN"); }))
    throw Error("the server of {} does not listen", test);
  const Strings rows = lines(run(fmt::format("{} -F -R -d {} {}", test, client_device, host)));
  server.wait();
  return std::stod(words(rows.at(rows.size() - 2)).at(column));
}

constexpr const char* kBandwidth = "ib_write_bw -n 1000 -t 16";
constexpr size_t kAverageBandwidth = 3;
constexpr size_t kTypicalLatency = 4;

}  // namespace

void perftest() {
  const std::string device = device_name();
  test::report_sample(
      "ib_read_lat", "us",
      run_pair("ib_read_lat -n 2000", "", device, device, address(), kTypicalLatency));
  test::report_sample("ib_write_bw", "MiB/s",
                      run_pair(kBandwidth, "", device, device, address(), kAverageBandwidth));
}

// rxe has its best case: the largest MTU, and no network between its two ends.
void fabrics() {
  const SoftDevice roce("rxe", 72);
  run(fmt::format("ip link set {} mtu 9000", roce.link));
  const double on_rxe =
      run_pair(kBandwidth, "", roce.name, roce.name, roce.address, kAverageBandwidth);
  const double on_fabric =
      run_pair(kBandwidth, "ip netns exec " + from_lab("RDMALAB_NETNS2"), from_lab("RDMALAB_DEV2"),
               device_name(), from_lab("RDMALAB_ADDR2"), kAverageBandwidth);
  test::report_sample("ib_write_bw within rxe", "MiB/s", on_rxe);
  test::report_sample("ib_write_bw across the switch", "MiB/s", on_fabric);
  test::report_sample("the switch over rxe", "times", on_fabric / on_rxe);
}

}  // namespace rdmalab::bench
