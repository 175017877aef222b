// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "series/pick.h"

namespace rdmalab {

// A BuildPicks, with the kernel that "-k TREE" builds. It ends at the first commit that does not
// compile, and throws if `base` is that one.
void build_picks(const fs::path& tree, const History& history, const std::string& base,
                 Picks& picks);

}  // namespace rdmalab
