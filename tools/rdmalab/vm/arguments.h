// SPDX-License-Identifier: GPL-2.0
// The command line of a guest's kernel.
#pragma once

#include "vm/machine.h"

namespace rdmalab {

// As the kernel splits them. Throws if they cannot go on its command line.
Strings split_arguments(const std::string& text);
// Throws if they are too long for it.
void check_arguments(const Strings& arguments);
std::string kernel_arguments(const Machine& machine, const BootImage& image);

}  // namespace rdmalab
