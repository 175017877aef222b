// SPDX-License-Identifier: GPL-2.0
// The other files of a module that have most to do with a change of it.
#pragma once

#include "modules/coverage.h"
#include "modules/sources.h"

namespace rdmalab {

// Each takes time to compile, and its places thin out the search.
inline constexpr size_t kMostKin = 3;

// Those of `others` that most use the changed functions, their callers, and the members that the
// changed lines use. `before` and `after` have the files that the change touches.
Paths kin_among(const Texts& others, const Texts& before, const Texts& after);

// The same among the .c files of the modules that the change touches.
Paths kin_of_change(Cache& cache, const Kernel& kernel, const Series& before, const Series& after);

}  // namespace rdmalab
