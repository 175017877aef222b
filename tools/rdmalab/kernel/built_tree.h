// SPDX-License-Identifier: GPL-2.0
// A tree that the user has built. It is taken as it is, if it is not older than its source.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// Nothing if that build is out of date or lacks what is asked of it. It then says why.
std::optional<Kernel> own_build(Cache& cache, const KernelName& name);
// The source of a folder in which Kbuild has built with O=, or else the folder itself.
fs::path source_folder(const fs::path& folder);

}  // namespace rdmalab
