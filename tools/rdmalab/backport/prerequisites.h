// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "backport/history.h"
#include "backport/pick.h"

namespace rdmalab {

// Fills them in for a pick whose upstream commit conflicts on `tree`.
void find_prerequisites(const History& history, const std::string& tree, Pick& pick);

}  // namespace rdmalab
