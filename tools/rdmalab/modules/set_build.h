// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/build.h"
#include "modules/module_set.h"

namespace rdmalab {

// From the cache, or else built now. It lacks the build's user modules, and may have another kernel
// than the one that the build names, `kernel`.
ModuleSet obtain_module_set(Cache& cache, const Kernel& kernel, const Build& build);

}  // namespace rdmalab
