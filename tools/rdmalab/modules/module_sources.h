// SPDX-License-Identifier: GPL-2.0
// Which files go into the copy of a user's Kbuild folder.
#pragma once

#include "base/files.h"

namespace rdmalab {

// All that the build of a Kbuild folder may read.
struct ModuleSources {
  std::vector<fs::path> files;  // relative to the folder; some may begin with ".."
  Strings notes;                // on what is left out
};

// Throws unless `folder` has a Kbuild or a Makefile, and is within the limits.
ModuleSources module_sources(const fs::path& folder);

}  // namespace rdmalab
