// SPDX-License-Identifier: GPL-2.0
#include "guest/fabric.h"

#include "util/error.h"

namespace rdmalab {

const std::vector<Fabric>& fabrics() {
  static const std::vector<Fabric> kFabrics = {
      {"roce", "rxe", "rxe0", {"crc32_generic", "rdma_rxe"}},
      {"iwarp", "siw", "siw0", {"siw"}},
  };
  return kFabrics;
}

Strings fabric_names() {
  Strings names;
  for (const Fabric& fabric : fabrics()) names.push_back(fabric.name);
  return names;
}

const Fabric& find_fabric(const std::string& name) {
  for (const Fabric& fabric : fabrics()) {
    if (fabric.name == name) return fabric;
  }
  throw Error("unknown fabric \"{}\"; choose one of {}", name, join(fabric_names(), ", "));
}

}  // namespace rdmalab
