// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/module_set.h"

namespace rdmalab {

// Builds copies of users' Kbuild folders, each against the set and those before it. Their modules
// take the place of any others of the same names.
ModuleSet with_user_modules(Cache& cache, ModuleSet set, const Strings& folders);

}  // namespace rdmalab
