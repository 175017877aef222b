// SPDX-License-Identifier: GPL-2.0
// Topology files of regular shapes.
#pragma once

#include "fabric/topology.h"

namespace rdmalab {

// `adapters` spread evenly over `switches`, each of which is cabled to the first.
std::string star_file(unsigned adapters, unsigned switches);
// Three levels, with 18 switches for every 200 adapters, and 40 more at the top.
std::string fat_tree_file(unsigned adapters);

inline Topology star_topology(unsigned adapters, unsigned switches) {
  return parse_topology("the star", star_file(adapters, switches));
}

}  // namespace rdmalab
