// SPDX-License-Identifier: GPL-2.0
// What it costs to register a switchdev device, which none of the filtered clients can serve.

#include "bench/benchmarks.h"
#include "lib/devices.h"

namespace rdmalab::bench {
namespace {

constexpr std::array kAllocations = {"kmalloc", "kmalloc_node", "kmem_cache_alloc",
                                     "kmem_cache_alloc_node"};
constexpr std::array kFrees = {"kfree", "kmem_cache_free"};

fs::path tracing(const std::string& name) {
  return "/sys/kernel/tracing/" + name;
}

// Allocations of this thread, and frees of any: RCU does some of ours.
void trace_memory(bool on) {
  for (const std::string event : kAllocations) {
    if (!fs::exists(tracing("events/kmem/" + event))) continue;
    write_file(tracing("events/kmem/" + event + "/filter"),
               fmt::format("common_pid == {}", getpid()));
    write_file(tracing("events/kmem/" + event + "/enable"), on ? "1" : "0");
  }
  for (const std::string event : kFrees)
    write_file(tracing("events/kmem/" + event + "/enable"), on ? "1" : "0");
}

std::string field(const std::string& line, const std::string& key) {
  const size_t at = line.find(" " + key + "=");
  return at == std::string::npos ? "" : words(line.substr(at + key.size() + 2)).at(0);
}

struct Usage {
  double allocations = 0, allocated = 0, peak = 0, lasting = 0;
  std::map<std::string, double> by_function = {};
};

Usage replay(const std::string& trace) {
  Usage usage;
  std::map<std::string, double> live;
  for (const std::string& line : lines(trace)) {
    const std::string pointer = field(line, "ptr");
    usage.lasting -= std::exchange(live[pointer], 0);
    const std::string size = field(line, "bytes_alloc");
    if (size.empty()) continue;
    const double bytes = live[pointer] = std::stod(size);
    ++usage.allocations;
    usage.allocated += bytes;
    usage.lasting += bytes;
    usage.peak = std::max(usage.peak, usage.lasting);
    const std::string site = field(line, "call_site");
    usage.by_function[site.substr(0, site.find('+'))] += bytes;
  }
  return usage;
}

}  // namespace

void registration() {
  write_file(tracing("buffer_size_kb"), "16384");
  // A kernel that hashes the pointers of a trace prints them all alike until it has made its key.
  if (fs::exists(tracing("options/hash-ptr"))) write_file(tracing("options/hash-ptr"), "0");
  for (const unsigned ports : {1U, 64U, test::most_ports()}) {
    const std::string spec = fmt::format("switchdev:{}", ports);
    std::optional<test::SimDevice> device(spec);
    device.reset();
    test::report_sample(spec + " time", "ms", milliseconds_for([&] { device.emplace(spec); }));
    device.reset();

    write_file(tracing("tracing_on"), "0");
    write_file(tracing("trace"), "");
    trace_memory(true);
    write_file(tracing("tracing_on"), "1");
    device.emplace(spec);
    write_file(tracing("tracing_on"), "0");
    trace_memory(false);

    Usage usage = replay(read_file(tracing("trace")));
    test::report_sample(spec + " allocations", "count", usage.allocations);
    test::report_sample(spec + " allocated", "bytes", usage.allocated);
    test::report_sample(spec + " peak", "bytes", usage.peak);
    test::report_sample(spec + " lasting", "bytes", usage.lasting);
    for (const char* add : {"cm_add_one", "ib_sa_add_one", "mcast_add_one", "ib_umad_add_one"}) {
      test::report_sample(fmt::format("{} in {}", spec, add), "bytes", usage.by_function[add]);
    }
  }
}

}  // namespace rdmalab::bench
