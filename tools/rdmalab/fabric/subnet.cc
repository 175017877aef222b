// SPDX-License-Identifier: GPL-2.0
#include "fabric/subnet.h"

#include <charconv>
#include <cmath>

#include "base/codec.h"
#include "rdmasim/ib/limits.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestConfig = 1 << 20;

std::string read_config(const fs::path& file) {
  return file.empty() ? "" : as_plain_text(read_input(file, kLargestConfig)) + "\n";
}

uint64_t parse_rate(const std::string& text) {
  double rate = 0;
  const char* end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, rate, std::chars_format::fixed).ptr, end);
  if (const size_t prefix = std::string_view("kKmMgGtT").find(unit[0]);
      prefix != std::string::npos) {
    for (size_t i = 0; i <= prefix / 2; ++i) rate *= 1000;
    unit.erase(0, 1);
  }
  if (!contains(Strings{"", "bit", "bit/s", "b/s", "bps"}, unit) ||
      !(rate >= SIMIB_MIN_RATE && rate <= SIMIB_MAX_RATE))
    throw Error("--link-rate {}: give bits a second, such as 40M, from 100k to 1T", text);
  return static_cast<uint64_t>(std::llround(rate));
}

}  // namespace

// Most of what other nodes cost is OpenSM's.
uint64_t Subnet::least_memory_mib() const {
  constexpr size_t kFreeNodes = 384;
  return 256 + 6 * topology.adapters().size() +
         (std::max(topology.nodes.size(), kFreeNodes) - kFreeNodes) / 8;
}

Subnet read_subnet(const SubnetOptions& options) {
  Subnet subnet{.opensm_config = read_config(options.opensm_config),
                .qos_policy = read_config(options.qos_policy),
                .partitions = read_config(options.partitions),
                .given = options.has_files(),
                .link_rate = options.link_rate ? parse_rate(*options.link_rate) : 0};
  const std::string& file = options.topology;
  subnet.topology = file.empty()
                        ? parse_topology("the default fabric", star_file(2, 1), options.hosts)
                        : parse_topology(file, read_input(file, kLargestTopology), options.hosts);
  if (!options.opensm_config.empty()) {
    subnet.config_folder = fs::is_regular_file(options.opensm_config)
                               ? fs::canonical(options.opensm_config).parent_path()
                               : fs::current_path();
  }
  return subnet;
}

}  // namespace rdmalab
