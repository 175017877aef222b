// SPDX-License-Identifier: GPL-2.0
#include "guest/fabric.h"

#include "util/error.h"

namespace rdmalab {

const std::vector<Fabric>& fabrics() {
  static const std::vector<Fabric> kFabrics = {
      {"roce", "rxe", "rxe0", {"crc32_generic", "rdma_rxe"}},
      {"iwarp", "siw", "siw0", {"siw"}},
      {kInfiniband, "", "hca0", {"ib_ipoib", "rdmasim_ib"}},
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

std::string host_address(unsigned host) {
  return fmt::format("192.0.2.{}", host + 1);
}

std::string host_address6(unsigned host) {
  return fmt::format("2001:db8::{}", host + 1);
}

Strings link_request(const std::string& name, const std::string& kind, const std::string& netns,
                     unsigned host) {
  return {name, kind, netns, host_address(host) + "/24", host_address6(host) + "/64"};
}

}  // namespace rdmalab
