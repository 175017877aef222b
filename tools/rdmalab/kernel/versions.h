// SPDX-License-Identifier: GPL-2.0
// Any kernel that Debian's mirror has, by its version.
#pragma once

#include "kernel/debian.h"

namespace rdmalab {

// Newest first, each named by its version. One without fragments has an image that works on this
// machine.
std::vector<DebianKernel> available_kernels(Cache& cache, const Architecture& arch);
// The newest of those that a name such as 7.2, 6.1.176 or 6.1.176-1 means. Throws what there is.
DebianKernel choose_version(const std::vector<DebianKernel>& available, const std::string& name);

}  // namespace rdmalab
