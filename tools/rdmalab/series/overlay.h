// SPDX-License-Identifier: GPL-2.0
// The files that a series lays over a kernel's source.
#pragma once

#include "kernel/rebuild.h"
#include "series/series.h"

namespace rdmalab {

// Whether a file is among those that every set takes from the kernel's source.
bool is_staged(const fs::path& path);
// Whether no kernel is built from it.
bool is_documentation(const fs::path& path);

// Fills `folder`. The user's edited files come first, then the reverts, our patches, and the
// user's. Throws the cause if one of them does not apply.
Overlay make_overlay(Cache& cache, const Kernel& kernel, const Series& series,
                     const fs::path& folder);

// edited.cc: the sources in a user's folder that is laid out as a kernel tree is.
std::shared_ptr<const EditedFiles> read_edited_files(const fs::path& folder);

}  // namespace rdmalab
