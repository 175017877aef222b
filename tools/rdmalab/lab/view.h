// SPDX-License-Identifier: GPL-2.0
// The files that a guest sees.
#pragma once

#include "lab/boot.h"

namespace rdmalab {

// The request that gives them to it. `folder` is the working directory.
protocol::Message view_of(const Boot& boot, const fs::path& folder);

}  // namespace rdmalab
