// SPDX-License-Identifier: GPL-2.0
// What the two sides of a change say of where and how to disturb it.
#pragma once

#include "lab/leg.h"

namespace rdmalab {

// Has the leg built with hooks in the .c files of its changes, and in `more`.
void make_disturbable(Leg& leg, const Strings& more = {});

// One side's code. Its plan has the lines by which it differs from the other.
struct SideCode {
  Hooks hooks;
  CoveragePlan plan;
  Strings changed_text = {};  // those lines
};

SideCode code_of(const ModuleSet& set);

// The hooks of `before`, each once. A place that `after` lacks could never prove anything.
std::vector<Spot> spots_of(const SideCode& before, const SideCode& after);

std::vector<Spot> reads_in_change(const SideCode& code);

using TimeShares = std::map<const DisturbanceKind*, double>;

// How the time is to be divided. Each kind gets some, whatever the lines hint at.
TimeShares shares_for(const Strings& changed_text);

}  // namespace rdmalab
