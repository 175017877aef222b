// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/fabric.h"
#include "guest/link.h"
#include "guest/outcome.h"
#include "modules/module_set.h"

namespace rdmalab {

struct BootPlan {
  ModuleSet set;
  Fabric fabric;
  Machine machine;
  bool cold = false;
};

// A guest with an active device, that has not yet seen the host's files. So nothing in it is
// particular to one run, and it comes from a snapshot where there is one.
std::unique_ptr<Link> boot(Cache& cache, const BootPlan& plan);

// Loads `wanted`, names or paths, and what they need. Passes over what the guest has loaded.
void load_modules(Link& link, const ModuleSet& set, const Strings& wanted);

}  // namespace rdmalab
