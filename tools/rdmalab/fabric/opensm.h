// SPDX-License-Identifier: GPL-2.0
// The subnet manager of the InfiniBand fabric.
#pragma once

#include "fabric/fabric.h"

namespace rdmalab {

// In the guest
inline const fs::path kFabricControl = "/sys/kernel/debug/rdmasim_ib";
inline const fs::path kManagerFolder = "/run/rdmalab";

// opensm_files.cc: what OpenSM is given.
struct ManagerFiles {
  std::map<std::string, std::string> texts;  // by their names in kManagerFolder
  Strings of_host = {};                      // which the user's options name
  Strings notes = {};                        // on what the lab overrides, or will not work
};

ManagerFiles manager_files(const Subnet& subnet);

// opensm.cc
// Empty if the host has none that guests can run.
fs::path hosts_opensm(const Architecture& arch);
// That one, or else Debian's.
fs::path opensm_program(Cache& cache, const Architecture& arch);
// Returns when every port is active. Throws SubnetError if that cannot come about, or if OpenSM has
// discarded one of the user's files.
void start_opensm(Channel& guest, const fs::path& opensm, const ManagerFiles& files, size_t cables);
Strings complaints_of_opensm(Channel& guest);

// infiniband.cc: what to write to which of the guest's files, in this order.
using FabricCommands = std::vector<std::pair<std::string, std::string>>;
FabricCommands commands_to_build(const Topology& topology);

}  // namespace rdmalab
