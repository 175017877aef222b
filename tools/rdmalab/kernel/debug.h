// SPDX-License-Identifier: GPL-2.0
// The source of any kernel, compiled with the checkers and every upper layer.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// Makes `name` that of a tree, if its source is only a folder. The result is as
// KernelSource::obtain gives it.
Kernel obtain_debug_kernel(Cache& cache, KernelName& name);

}  // namespace rdmalab
