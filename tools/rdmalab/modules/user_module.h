// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/module_set.h"

namespace rdmalab {

// Throws unless `folder` has a Kbuild or a Makefile, and is within the limits.
void check_user_module(const fs::path& folder);

// Builds a copy of a user's Kbuild folder against the set, and returns its .ko files.
std::vector<fs::path> build_user_module(Cache& cache, const ModuleSet& set, const fs::path& folder);

}  // namespace rdmalab
