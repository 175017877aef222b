// SPDX-License-Identifier: GPL-2.0
// Upstream's fixes that a tree lacks.
#pragma once

#include "backport/history.h"
#include "backport/pick.h"

namespace rdmalab {

// Each list is in the order of upstream's history, with the fixes of its own commits.
struct Lacking {
  std::vector<Related> fixes = {};
  std::vector<Related> prerequisites = {};  // which a fix or a pick names itself
};

// Of `picks`, once the tree is at the commit `tip`.
Lacking later_fixes(const History& history, const Vulns& vulns, const Picks& picks,
                    const std::string& tip);

// Of all that the tree has below `paths`. Throws if a clone could hide one.
Lacking missing_fixes(const Draft& draft, const Vulns& vulns, const Strings& paths);

}  // namespace rdmalab
