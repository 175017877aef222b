// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

inline constexpr std::string_view kRunningKernel = "running";

std::string running_release();
// /lib/modules/RELEASE
fs::path running_modules();

// The machine's own kernel. Without `source`, Debian's package of the same version is fetched.
Kernel running_kernel(Cache& cache, const fs::path& source);

}  // namespace rdmalab
