// SPDX-License-Identifier: GPL-2.0
#include "fabric/fabric.h"

namespace rdmalab {

constexpr std::array kFabrics = {&kRoce, &kIwarp, &kInfiniband, &kMlx5};

Strings fabric_names() {
  Strings names;
  for (const Fabric* fabric : kFabrics) names.push_back(fabric->name);
  return names;
}

const Fabric& find_fabric(const std::string& name) {
  for (const Fabric* fabric : kFabrics) {
    if (name.empty() || fabric->name == name) return *fabric;
  }
  throw Error("unknown fabric \"{}\"; choose one of {}", name, join(fabric_names(), ", "));
}

Strings addresses_of(unsigned host) {
  return {fmt::format("192.0.2.{}/24", host + 1), fmt::format("2001:db8::{}/64", host + 1)};
}

Strings address_variables(unsigned host, const std::string& ipv4, const std::string& ipv6) {
  const Strings both = addresses_of(host);
  return {ipv4 + "=" + split(both[0], '/')[0], ipv6 + "=" + split(both[1], '/')[0]};
}

}  // namespace rdmalab
