// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// A kind of RDMA network that a guest can have.
struct Fabric {
  std::string name;
  std::string driver;  // as "rdma link add" calls it
  std::string device;
  Strings modules;
};

inline constexpr const char* kLink = "lab0";
inline constexpr const char* kAddress = "192.0.2.1";
inline constexpr const char* kAddress6 = "2001:db8::1";

const std::vector<Fabric>& fabrics();
Strings fabric_names();
const Fabric& find_fabric(const std::string& name);

}  // namespace rdmalab
