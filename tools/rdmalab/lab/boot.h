// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/leg.h"

namespace rdmalab {

// Ours that a guest has from its start, if its set has them, and keeps.
inline const Strings kBootModules = {"stale_int3", "last_log", "lab_counts", "dummy_parent"};

// The way to a guest with an active device, that has not yet seen the host's files. So nothing in
// it is particular to one run, and as much of the way as possible comes from a snapshot.
struct Boot {
  Cache& cache;
  const Leg& leg;
  const ModuleSet set;
  const FabricPlan fabric =
      find_fabric(leg.fabric).plan(cache, leg.arch(), leg.machine, leg.subnet);
  const Parameters parameters = parameters_for(set, leg.machine.arguments, leg.parameters);

  std::unique_ptr<Channel> start() const;
  // Loads the modules of those names, and what they need. Passes over what the guest has loaded.
  void load(Channel& channel, const Strings& wanted) const;
  // KASAN does that better, and the user has the last word.
  bool is_poisoned() const;
  // Not beside kmemleak, which would find a pointer to each object in lab_leaks.
  bool watches_leaks() const { return is_poisoned() && !set.kernel.has("DEBUG_KMEMLEAK"); }
  std::string parameters_of(const std::string& module) const;
};

}  // namespace rdmalab
