// SPDX-License-Identifier: GPL-2.0
// Upper layers that some distributions leave out, and that nothing in the kernel's image knows of.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// The parts of one that a kernel lacks.
struct Layer {
  Strings options;
  Strings modules;  // by their paths without ".ko"
};

// Those that `kernel` lacks, and could load.
std::vector<Layer> missing_layers(const Kernel& kernel);
// Lines for make that switch them on.
std::string options_of_missing_layers(const Kernel& kernel);

}  // namespace rdmalab
