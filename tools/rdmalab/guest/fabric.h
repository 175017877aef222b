// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// A kind of RDMA network that a guest can have.
struct Fabric {
  std::string name;
  std::string driver;  // as "rdma link add" calls it; empty for InfiniBand
  std::string device;
  Strings modules;

  bool is_infiniband() const { return driver.empty(); }
};

inline constexpr const char* kLink = "lab0";
inline constexpr const char* kInfiniband = "ib";

const std::vector<Fabric>& fabrics();
Strings fabric_names();
const Fabric& find_fabric(const std::string& name);

// Host 0 is the guest. Host 1 is its second adapter, or the second guest.
std::string host_address(unsigned host);
std::string host_address6(unsigned host);
// The fields of the agent's kAddLink, for a link with the addresses of `host`.
Strings link_request(const std::string& name, const std::string& kind, const std::string& netns,
                     unsigned host);

}  // namespace rdmalab
