// SPDX-License-Identifier: GPL-2.0
#include "fabric/reach.h"

#include <set>

#include "base/error.h"

namespace rdmalab {
namespace {

// A directed route has room for so many, and OpenSM follows a path for one more.
constexpr unsigned kMostHopsFromManager = 63;
constexpr unsigned kMostHops = 64;
constexpr unsigned kOutOfReach = ~0U;

std::vector<unsigned> hops_from(size_t start, const Neighbours& neighbours) {
  std::vector<unsigned> hops(neighbours.size(), kOutOfReach);
  std::vector<size_t> found = {start};
  hops[start] = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    for (const size_t next : neighbours[found[i]]) {
      if (hops[next] != kOutOfReach) continue;
      hops[next] = hops[found[i]] + 1;
      found.push_back(next);
    }
  }
  return hops;
}

}  // namespace

std::optional<BeyondReach> find_beyond_reach(const std::vector<Topology::Node>& nodes,
                                             const Neighbours& neighbours) {
  const auto manager =
      static_cast<size_t>(std::ranges::find(nodes, true, &Topology::Node::live) - nodes.begin());
  const std::vector<unsigned> hops = hops_from(manager, neighbours);
  const auto farthest = std::ranges::max_element(hops);
  const auto index = static_cast<size_t>(farthest - hops.begin());
  if (*farthest == kOutOfReach)
    return {{index, "no cables lead from the first adapter to this node, or a port of it"}};
  if (*farthest > kMostHopsFromManager) {
    return {{index, fmt::format("this node is {} hops from the first adapter, and a directed route "
                                "has at most {}",
                                *farthest, kMostHopsFromManager)}};
  }

  std::set<size_t> tried;
  for (size_t from = 0; from < nodes.size(); ++from) {
    // No path need be longer than the way by the manager, and a switch's adapters are all alike.
    if (nodes[from].switch_ports > 0 || hops[from] + *farthest <= kMostHops ||
        !tried.insert(neighbours[from].at(0)).second)
      continue;
    const std::vector<unsigned> path = hops_from(from, neighbours);
    for (size_t to = 0; to < nodes.size(); ++to) {
      if (nodes[to].switch_ports > 0 || path[to] <= kMostHops) continue;
      return {{from, fmt::format("this adapter is {} hops from \"{}\", and a path has at most {}",
                                 path[to], nodes[to].description, kMostHops)}};
    }
  }
  return {};
}

}  // namespace rdmalab
