// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <span>

#include "backport/stop.h"
#include "base/kmod.h"

namespace rdmalab {

// Builds `base` and the new commits of `picks` as "-k TREE" does, and fills in how that went. It
// ends at the first commit that does not compile, and throws if `base` is that one.
void build_picks(const Draft& draft, const std::string& base, Picks& picks,
                 const BackportSettings& settings);

// Throws if the build of that pick, which changes so many files, has left some out. Even if that is
// allowed, one must be left.
void require_compiled(const Pick& pick, size_t files, bool allow_unbuilt);

// Tells the first of `picks` how its exports, `after`, differ from `before`, and then makes them
// the new `before`. A patch whose shim comes next leaves both to that.
void note_exports(std::span<Pick> picks, Symbols& before, const Symbols& after, bool keep_abi);

}  // namespace rdmalab
