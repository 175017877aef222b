// SPDX-License-Identifier: GPL-2.0
// The source files by which one series differs from another, whose lines a build is to count.
#pragma once

#include "modules/coverage.h"
#include "modules/hooks.h"
#include "modules/sources.h"

namespace rdmalab {

// Those files as `other` leaves them. They all become changed files of `overlay`.
Texts files_before(Cache& cache, const Kernel& kernel, const Series& other, Overlay& overlay);

// Puts counters into the files of the overlay, which has all that is to be compiled. It first saves
// the changed ones below `copies`. A kernel that was built for the change has no counters itself.
CoveragePlan count_change(Sources& sources, Texts before, bool own_kernel, const fs::path& copies);

// Gives hooks to those of `files` that are staged, and are only in modules. `copies` gets those
// that it lacks.
Hooks hook_files(Sources& sources, const Paths& files, const CoveragePlan& plan, bool own_kernel,
                 const fs::path& copies);

}  // namespace rdmalab
