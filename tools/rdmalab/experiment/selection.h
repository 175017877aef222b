// SPDX-License-Identifier: GPL-2.0
// The workloads that reach a change: first by their modules, and then by what they were seen to
// call.
#pragma once

#include "experiment/experiment.h"
#include "suite/workloads.h"

namespace rdmalab {

// A run that loads a changed module.
struct Candidate {
  WorkloadRun run;
  bool is_direct;  // for the workload's own sake, and not only for its fabric's
};

std::vector<Candidate> candidates_of(const Leg& leg, const ModuleSet& set,
                                     const std::string& filter);
// Each workload once, on its first fabric. The indirect ones only if there is no other.
std::vector<WorkloadRun> first_runs(const std::vector<Candidate>& candidates);
// After `results`: the other fabrics of those that called a changed function, or all the rest if
// some changed function has never been called.
std::vector<WorkloadRun> further_runs(const std::vector<Candidate>& candidates,
                                      const Results& results, const Coverage& coverage);

// Before the build: a kernel that we compile must have the upper layer that is changed.
void prepare_selection(Leg& leg);
// Loads each changed module, and runs those workloads, on each leg that could be built. It adds
// their suites to `experiment`, and their results to those of its earlier suites.
void run_selection(Lab& lab, Experiment& experiment, const std::string& filter, Results& results);

}  // namespace rdmalab
