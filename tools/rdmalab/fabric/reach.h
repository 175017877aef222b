// SPDX-License-Identifier: GPL-2.0
// Whether a subnet manager on the first live adapter can bring a fabric up.
#pragma once

#include "fabric/topology.h"

namespace rdmalab {

// For each node, the indexes of those at the other ends of its cables.
using Neighbours = std::vector<std::vector<size_t>>;

struct BeyondReach {
  size_t node;
  std::string cause;
};

std::optional<BeyondReach> find_beyond_reach(const std::vector<Topology::Node>& nodes,
                                             const Neighbours& neighbours);

}  // namespace rdmalab
