// SPDX-License-Identifier: GPL-2.0
// The files that a series lays over a kernel's source.
#pragma once

#include "kernel/rebuild.h"
#include "series/series.h"

namespace rdmalab {

inline constexpr size_t kMostStagedFiles = 20'000;

// Differs if the source that every set is built from does: the kernel's, or ours.
std::string digest_of_sources(const Kernel& kernel);

// Whether a file is among those that every set takes from the kernel's source.
bool is_staged(const fs::path& path);
// Whether no kernel is built from it.
bool is_documentation(const fs::path& path);

// Fills `folder`. The user's edited files come first, then the reverts, our patches, and the
// user's. Throws the cause if one of them does not apply.
Overlay make_overlay(Cache& cache, const Kernel& kernel, const Series& series,
                     const fs::path& folder);

}  // namespace rdmalab
