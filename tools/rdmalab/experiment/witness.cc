// SPDX-License-Identifier: GPL-2.0
#include "experiment/experiment.h"

namespace rdmalab {

Witnesses find_witnesses(Lab& lab, Experiment experiment) {
  experiment.keep_going = true;
  const Results first = run_experiment(lab, experiment);
  Witnesses found{.remark = "its tests could not run", .error = errors_in(first)};
  if (!found.error.clean()) return found;

  Strings candidates;
  std::string doubt = "no test notices it";
  for (const auto& [name, device, before, after] : compare_legs(first, experiment.legs.size())) {
    if (after.empty()) continue;
    if (after[0].verdict == Verdict::kFailed) return {.remark = name + " fails even with it"};
    if (after[0].verdict != Verdict::kPassed || before.empty() ||
        before[0].verdict != Verdict::kFailed)
      continue;
    if (before[0].is_witness()) candidates.push_back(name);
    doubt = name + (before[0].is_witness() ? " failed without it only once"
                                           : " fails without it, but by no check of its own");
  }
  if (candidates.empty()) return {.remark = doubt};

  experiment.legs.pop_back();
  const Results again = run_experiment(lab, experiment);
  found.error = errors_in(again);
  if (!found.error.clean()) return found;
  for (const Result& result : again) {
    if (result.is_witness() && contains(candidates, result.name))
      found.tests.push_back(result.name);
  }
  found.remark = found.tests.empty() ? doubt : "";
  return found;
}

}  // namespace rdmalab
