// SPDX-License-Identifier: GPL-2.0
// The subnet manager of the InfiniBand fabric.
#pragma once

#include "fabric/fabric.h"
#include "fabric/opensm_files.h"

namespace rdmalab {

// In the guest
inline const fs::path kFabricControl = "/sys/kernel/debug/rdmasim_ib";

// opensm.cc
// The host's, or else Debian's.
fs::path opensm_program(Cache& cache, const Architecture& arch);
// Returns when every port is active. Throws SubnetError if that cannot come about, or if OpenSM has
// discarded one of the user's files.
void start_opensm(Channel& guest, const fs::path& opensm, const ManagerFiles& files, size_t cables);
Strings complaints_of_opensm(Channel& guest);

// infiniband.cc: what to write to which of the guest's files, in this order.
using FabricCommands = std::vector<std::pair<std::string, std::string>>;
FabricCommands commands_to_build(const Topology& topology);

}  // namespace rdmalab
