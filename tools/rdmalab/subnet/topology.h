// SPDX-License-Identifier: GPL-2.0
// The nodes and cables of an InfiniBand fabric.
#pragma once

#include "util/text.h"

namespace rdmalab {

struct Topology {
  // A switch, or one cabled port of an adapter.
  struct Node {
    std::string name;           // in the guest: "sw0", "hca0"
    unsigned switch_ports = 0;  // 0 for an adapter
    uint64_t guid = 0;
    uint64_t port_guid = 0;
    uint64_t system_guid = 0;
    std::string description = {};
  };
  // Its ends, as in "sw0:3".
  using Cable = std::pair<std::string, std::string>;

  std::vector<Node> nodes;
  std::vector<Cable> cables;

  std::vector<Node> adapters() const;
};

inline constexpr size_t kLargestTopology = 4 << 20;

// Reads what ibnetdiscover prints. Errors begin with `file` and the line.
Topology parse_topology(const std::string& file, std::string_view text);

// `adapters` spread evenly over `switches`, each of which is cabled to the first.
Topology star_topology(unsigned adapters, unsigned switches);

}  // namespace rdmalab
