// SPDX-License-Identifier: GPL-2.0
// A kernel that comes as a folder of .deb or .rpm files. None of their scripts runs.
#pragma once

#include "kernel/kernel.h"

namespace rdmalab {

// Makes a kernel's folder of the unpacked packages in `folder`, but for its source.
void arrange_packages(Step& step, const fs::path& folder, const Architecture& arch);

}  // namespace rdmalab
