// SPDX-License-Identifier: GPL-2.0
// A kernel that is built again from its own source, with changes that no module can carry.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// Files that lie over a kernel's source.
struct Overlay {
  fs::path folder;  // the staged folders, and all else that has changed
  // The paths that the user has changed. One that the folder lacks is removed.
  std::set<std::string> changed = {};
  Strings notes = {};
};

// It has the configuration of `kernel`, and the options that the overlay adds to Kconfig. Of a
// distribution's modules it has only those of the lab and those named in `modules`.
Kernel rebuild_kernel(Cache& cache, const Kernel& kernel, const Additions& additions,
                      const Overlay& overlay, const Strings& modules);
// An earlier result of that, by its key, if the cache still has it.
std::optional<Kernel> find_rebuilt_kernel(Cache& cache, const Kernel& kernel,
                                          const std::string& key);

}  // namespace rdmalab
