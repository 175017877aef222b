// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <span>

#include "backport/pick.h"
#include "base/kmod.h"

namespace rdmalab {

// Builds `base` and the new commits of `picks` as "-k TREE" does, and fills in how that went. It
// ends at the first commit that does not compile, and throws if `base` is that one.
void build_picks(const Draft& draft, const std::string& base, Picks& picks, bool keep_abi);

// Tells the first of `picks` how its exports, `after`, differ from `before`, and then makes them
// the new `before`. A patch whose shim comes next leaves both to that.
void note_exports(std::span<Pick> picks, Symbols& before, const Symbols& after, bool keep_abi);

}  // namespace rdmalab
