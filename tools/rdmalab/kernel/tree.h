// SPDX-License-Identifier: GPL-2.0
// A user's own tree. It is built in the cache, incrementally, and never written to.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// kTree gives a kernel that is only configured, so that its caller can see what the source needs
// before the long work. Any other kernel is finished.
inline bool is_only_configured(const Kernel& kernel) {
  return kernel.key.empty();
}

// Of a distribution's modules it builds only the lab's, and those that have one of `objects`, such
// as "net/rds/rds.o".
Kernel compile_tree(Cache& cache, const KernelName& name, Kernel configured,
                    const Strings& objects);

// Makes `mirror` a tree of links to the sources in `tree`, without what was built there.
// Kbuild refuses to build outside a tree that is configured, or has a space in its path.
void mirror_sources(const fs::path& tree, const fs::path& mirror);

}  // namespace rdmalab
