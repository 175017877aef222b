// SPDX-License-Identifier: GPL-2.0
#include "fabric/shapes.h"

#include <map>

#include "base/error.h"

namespace rdmalab {

std::string star_file(unsigned adapters, unsigned switches) {
  const unsigned each = (adapters + switches - 1) / switches;
  std::string text;
  for (unsigned i = 0; i < switches; ++i) {
    text += fmt::format("Switch {} \"sw{}\"\n", std::max(8U, each + switches), i);
    if (i > 0) text += fmt::format("[{}] \"sw0\"[{}]\n", each + 1, each + i);
  }
  for (unsigned i = 0; i < adapters; ++i)
    text += fmt::format("Ca 1 \"hca{}\"\n[1] \"sw{}\"[{}]\n", i, i / each, i % each + 1);
  return text;
}

// Cables between switches are double. ibsim wants each at both ends, a blank line after each
// node, and the subnet manager's adapter first.
std::string fat_tree_file(unsigned adapters) {
  constexpr unsigned kHosts = 20, kLeaves = 10, kSpines = 8, kCores = 5, kPorts = 36;
  const unsigned pods = (adapters + kHosts * kLeaves - 1) / (kHosts * kLeaves);
  std::map<std::string, std::string> ports;
  const auto cable = [&](const std::string& one, unsigned near, const std::string& other,
                         unsigned far) {
    ports[one] += fmt::format("[{}] \"{}\"[{}]\n", near + 1, other, far + 1);
    ports[other] += fmt::format("[{}] \"{}\"[{}]\n", far + 1, one, near + 1);
  };
  for (unsigned i = 0; i < adapters; ++i)
    cable(fmt::format("H{:05}", i), 0, fmt::format("L{}", i / kHosts), i % kHosts);
  for (unsigned spine = 0; spine < pods * kSpines; ++spine) {
    const unsigned pod = spine / kSpines, place = spine % kSpines;
    const std::string name = fmt::format("S{}", spine);
    for (unsigned i = 0; i < 2 * kLeaves; ++i)
      cable(name, i, fmt::format("L{}", pod * kLeaves + i / 2), kHosts + 2 * place + i % 2);
    for (unsigned i = 0; i < 2 * kCores; ++i)
      cable(name, 2 * kLeaves + i, fmt::format("T{}", place * kCores + i / 2), 2 * pod + i % 2);
  }
  std::string text;
  for (const auto& [name, lines] : ports) {
    const unsigned count = name[0] == 'H' ? 1 : std::max(kPorts, name[0] == 'T' ? 2 * pods : 0);
    text += fmt::format("{} {} \"{}\"\n{}\n", count == 1 ? "Hca" : "Switch", count, name, lines);
  }
  return text;
}

}  // namespace rdmalab
