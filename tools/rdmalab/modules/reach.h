// SPDX-License-Identifier: GPL-2.0
// What must be built again for a user's changes.
#pragma once

#include "modules/build.h"
#include "modules/sources.h"

namespace rdmalab {

struct Reach {
  Paths modules = {};
  Paths by_rdma_header = {};  // more modules
  Paths headers = {};         // that include a changed file
  // Why the kernel must be built again; and why it must if a CRC changes.
  std::string kernel_cause = {}, stale_built_in = {};
  Strings unbuilt = {};  // changed files that the kernel's configuration has no use for
};

// The overlay of `sources` is that of the build's series.
Reach find_reach(Sources& sources, const Build& build);
// Throws if the configuration leaves out a changed file, unless the build allows that.
void check_built(const Reach& reach, const Build& build, const std::string& kernel);
// As compile_tree() takes them. Throws the cause if the series does not apply.
Strings reached_objects(Cache& cache, const Kernel& kernel, const Build& build);
// Whether a module serves only devices that no guest has.
bool needs_hardware(const fs::path& module);

}  // namespace rdmalab
