// SPDX-License-Identifier: GPL-2.0
// The nodes and links of an InfiniBand fabric.
#pragma once

#include "fabric/cable_kind.h"

namespace rdmalab {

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

}  // namespace rdmalab
