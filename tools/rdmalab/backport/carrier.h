// SPDX-License-Identifier: GPL-2.0
// Which of the tree's commits is another's copy. That is an answer only where content has none.
#pragma once

#include "backport/history.h"
#include "backport/pick.h"

namespace rdmalab {

// What a pick is known by. A mail's "From" line does not count if the diff is no longer that
// commit's.
Commit identity_of(const Draft& draft, const Pick& pick);

// One of the tree's commits that is or claims the change, and that no message says was reverted.
const Commit* claimant_of(const History& history, const Commit& change);

// One of those, or else one with its subject and diff, that no commit up to `tip` has taken out
// again. It makes the change "already there" although that conflicts.
const Commit* explain_conflict(const History& history, const Commit& change,
                               const std::string& tip);

// A diff has no base, so it may fit a second place once it is in. This is the tree's commit with
// its subject and diff, if the result of that is still there.
const Commit* earlier_application(const History& history, const Commit& change,
                                  const std::string& tip);

}  // namespace rdmalab
