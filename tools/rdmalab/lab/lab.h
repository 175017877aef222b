// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/guest.h"

namespace rdmalab {

// The way from a leg to a guest: kernel, module set, user's modules, boot.
class Lab {
 public:
  // Refuses what cannot work before any long work begins. Legs that come later must have the kernel
  // of one of these. `packages` are more groups of tools/packages that the caller needs.
  explicit Lab(const std::vector<Leg>& legs, Strings packages = {"guest"});

  Cache& cache() { return cache_; }
  const Kernel& kernel(const KernelName& name);
  ModuleSet module_set(const Leg& leg);
  // The same with the leg's own modules and parameters.
  ModuleSet build(const Leg& leg);

  // Any thread may call this. Throws GuestFailure if the user's devices or modules break the guest,
  // or take longer than `limit`.
  std::unique_ptr<Guest> start(const Leg& leg, const ModuleSet& set, std::chrono::seconds limit);

 private:
  Cache cache_;
  std::map<std::string, KernelName> names_;  // both by identity
  std::map<std::string, Kernel> kernels_;
};

// Runs a job on each of two legs at once, with a private link between their guests. Both stay up
// until both jobs have ended. The outcome has the faults of both, and a job that fails gives the
// other only a little longer. The link's frames go to the file `capture`, unless that is empty.
Outcome run_in_pair(Lab& lab, std::vector<Leg> legs, const std::array<Job, 2>& jobs,
                    std::chrono::seconds limit, const fs::path& capture);

}  // namespace rdmalab
