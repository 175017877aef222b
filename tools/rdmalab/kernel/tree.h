// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// Makes `mirror` a tree of links to the sources in `tree`, without what was built there.
// Kbuild refuses to build outside a tree that is configured, or has a space in its path.
void mirror_sources(const fs::path& tree, const fs::path& mirror);

// Builds a user's own tree, incrementally and without writing to it.
Kernel tree_kernel(Cache& cache, const std::string& name);

// A copy of the git tree `tree` as of `revision`. It stays in one place, so builds are incremental.
fs::path checkout_of(Cache& cache, const fs::path& tree, const std::string& revision);

}  // namespace rdmalab
