// SPDX-License-Identifier: GPL-2.0
// The nodes and links of an InfiniBand fabric.
#pragma once

#include "base/text.h"

namespace rdmalab {

// The width and speed of a cable, or what one end of it can do.
struct CableKind {
  unsigned lanes = 0;      // 0 where a file does not say
  std::string speed = {};  // such as "QDR"; empty where a file does not say

  // With 4xQDR for what is not said.
  std::string name() const;
  unsigned mbps() const;
  // The lower of each.
  CableKind& operator&=(const CableKind& other);
};

struct Topology {
  // A switch, or one cabled port of an adapter.
  struct Node {
    std::string name;           // in the guest: "sw0", "hca0", or "ca0" if it is not live
    unsigned switch_ports = 0;  // 0 for an adapter
    uint64_t guid = 0;
    uint64_t port_guid = 0;
    uint64_t system_guid = 0;
    std::string description = {};
    bool live = false;  // an RDMA device of the guest
  };
  struct Link {
    std::string one, other;  // its ends, as in "sw0:3"
    CableKind kind = {};
  };

  std::vector<Node> nodes;
  std::vector<Link> links;
  Strings notes = {};  // on what the lab has chosen, or left out

  // The live ones, in the order of their names.
  std::vector<Node> adapters() const;
};

inline constexpr size_t kLargestTopology = 32 << 20;

// Reads what ibnetdiscover or ibsim prints. Errors begin with `file` and the line. The adapters
// that `hosts` name are live. Without any, all are, or the first two if that would be too many.
Topology parse_topology(const std::string& file, std::string_view text, const Strings& hosts = {});

// shapes.cc: topology files.
// `adapters` spread evenly over `switches`, each of which is cabled to the first.
std::string star_file(unsigned adapters, unsigned switches);
// Three levels, with 18 switches for every 200 adapters, and 40 more at the top.
std::string fat_tree_file(unsigned adapters);

inline Topology star_topology(unsigned adapters, unsigned switches) {
  return parse_topology("the star", star_file(adapters, switches));
}

}  // namespace rdmalab
