// SPDX-License-Identifier: GPL-2.0
// What the two sides of a change say of where and how to disturb it.
#pragma once

#include "lab/leg.h"
#include "modules/outline.h"

namespace rdmalab {

// Has the leg built with hooks in the .c files of its changes, and in `more`.
void make_disturbable(Leg& leg, const Strings& more = {});

// One side's code. Its plan has the lines by which it differs from the other.
struct SideCode {
  Hooks hooks;
  CoveragePlan plan;
  Strings changed_text = {};            // those lines
  Strings function_text = {};           // all code of their functions
  std::vector<Outline::Use> uses = {};  // in the files with hooks
};

SideCode code_of(const ModuleSet& set);

// The hooks of `before`, each once. A place that `after` lacks could never prove anything.
std::vector<Spot> spots_of(const SideCode& before, const SideCode& after);

// The places by which a survey tells how close to the change each packet and request has led.
std::vector<lab_plan::lab_focus> focus_of(const SideCode& code, const std::vector<Spot>& spots);

std::vector<Spot> reads_in_change(const SideCode& code);

using TimeShares = std::map<const DisturbanceKind*, double>;

// How the time is to be divided. Each kind gets some, whatever the change hints at. `message` has
// the lines in which its author describes it.
TimeShares shares_for(const Strings& changed_text, const Strings& changed_functions,
                      const Strings& message);

}  // namespace rdmalab
