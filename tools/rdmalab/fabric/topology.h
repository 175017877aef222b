// SPDX-License-Identifier: GPL-2.0
// The nodes and links of an InfiniBand fabric.
#pragma once

#include "base/text.h"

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
  std::vector<Node> nodes;
  std::vector<std::pair<std::string, std::string>> links;  // their ends, as in "sw0:3"

  std::vector<Node> adapters() const;
};

inline constexpr size_t kLargestTopology = 4 << 20;

// Reads what ibnetdiscover prints. Errors begin with `file` and the line.
Topology parse_topology(const std::string& file, std::string_view text);

// `adapters` spread evenly over `switches`, each of which is cabled to the first.
Topology star_topology(unsigned adapters, unsigned switches);

// The syntax of ibnetdiscover's output. A GUID is 0 where the file gives none.
struct PortRecord {
  size_t line = 0;
  unsigned number = 0;
  uint64_t guid = 0;
  std::string peer = {};
  unsigned peer_port = 0;
  uint64_t peer_guid = 0;
};

struct NodeRecord {
  size_t line = 0;
  bool is_switch = false;
  unsigned port_count = 0;
  std::string id = {};  // by which others name it
  std::string description = {};
  uint64_t guid = 0;
  uint64_t system_guid = 0;
  std::vector<PortRecord> ports = {};
};

// Errors begin with `file` and the line.
std::vector<NodeRecord> parse_records(const std::string& file, std::string_view text);

}  // namespace rdmalab
