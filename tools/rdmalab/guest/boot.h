// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/fabric.h"
#include "guest/link.h"
#include "guest/outcome.h"
#include "modules/module_set.h"
#include "subnet/subnet.h"

namespace rdmalab {

struct BootPlan {
  ModuleSet set;
  Fabric fabric;
  Machine machine;
  bool cold = false;
  // For InfiniBand
  Subnet subnet = {};
  fs::path opensm = {};
};

// Why guests of `set` cannot have that fabric. Empty if they can.
std::string lacks_fabric(const ModuleSet& set, const std::string& fabric);

// A guest with an active device, that has not yet seen the host's files. So nothing in it is
// particular to one run, and it comes from a snapshot where there is one. A subnet whose manager
// needs the host's files is the exception: its ports still wait.
std::unique_ptr<Link> boot(Cache& cache, BootPlan plan);

// Loads `wanted`, names or paths, and what they need. Passes over what the guest has loaded.
void load_modules(Link& link, const ModuleSet& set, const Strings& wanted);

}  // namespace rdmalab
