// SPDX-License-Identifier: GPL-2.0
// The kinds of RDMA network that a guest can have.
#pragma once

#include "fabric/subnet.h"
#include "modules/module_set.h"
#include "vm/channel.h"

namespace rdmalab {

// How one guest gets its fabric.
struct FabricPlan {
  Strings modules;    // besides the fabric's own
  Strings variables;  // for commands in the guest
  std::function<void(Channel&)> before_snapshot;
  std::function<void(Channel&)> after_mount = {};  // for what needs the host's files
  std::string key = {};                            // differs whenever the snapshot would
  std::vector<fs::path> programs = {};             // for the initramfs and PATH
  Strings visible = {};
  std::map<std::string, std::string> replaced = {};  // files of the root, if it has them, by ours
  Strings kernel_arguments = {};
};

struct Fabric {
  std::string name;
  Strings modules;
  FabricPlan (*plan)(Cache& cache, const Architecture& arch, const Machine& machine,
                     const Subnet& subnet);
  // Why guests of a set cannot have it. Empty if they can.
  std::string (*obstacle)(const ModuleSet& set) = [](const ModuleSet&) { return std::string(); };
  // It has a subnet, and so cannot run over the link between two guests.
  bool is_infiniband = false;
  // The kernel's own modules for the hardware that it models, by their paths without ".ko". A
  // fragment of the fabric's name configures them, and the last is the RDMA driver.
  Strings drivers = {};
};

extern const Fabric kRoce, kIwarp, kInfiniband, kMlx5;

// The first is the default, which an empty name stands for.
Strings fabric_names();
const Fabric& find_fabric(const std::string& name);

// Host 0 is the guest. Host 1 is its second adapter, or the second guest.
Strings addresses_of(unsigned host);
// Those two variables, with the host's IPv4 and IPv6 address.
Strings address_variables(unsigned host, const std::string& ipv4, const std::string& ipv6);

}  // namespace rdmalab
