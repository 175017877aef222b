// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/build.h"
#include "modules/module_set.h"

namespace rdmalab {

// The way from builds to their kernels and module sets.
class Builder {
 public:
  // Refuses what cannot work before any long work begins. Builds that come later must have the
  // kernel of one of these. `packages` are more groups of tools/packages that the caller needs.
  explicit Builder(const std::vector<Build>& builds, Strings packages = {});

  Cache& cache() { return cache_; }
  // After the first call, any thread may call these.
  const Kernel& kernel(const KernelName& name);
  ModuleSet module_set(const Build& build);

 private:
  Cache cache_;
  std::map<std::string, std::vector<Build>> builds_;  // both by the identity of the kernel
  std::map<std::string, Kernel> kernels_;
};

}  // namespace rdmalab
