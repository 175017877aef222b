// SPDX-License-Identifier: GPL-2.0
#include "experiment/tally.h"

namespace rdmalab {

void Tally::add(Result run) {
  if (run.kernel_fault()) run.verdict = Verdict::kFailed;
  if (run.verdict == Verdict::kSkipped) skip = run.detail;
  if (run.verdict == Verdict::kSkipped || run.verdict == Verdict::kError) return;
  ++runs;
  if (run.verdict == Verdict::kPassed) return;
  ++failures;
  titles.insert(run.outcome.titles.begin(), run.outcome.titles.end());
  if (!failure || (run.kernel_fault() && !failure->kernel_fault()) ||
      (run.is_witness() && !failure->is_witness()))
    failure = run;
}

std::string new_fault(const Tally& before, const Tally& after) {
  for (const std::string& title : after.titles) {
    if (!before.titles.contains(title) && !before.titles.contains("")) return title;
  }
  return {};
}

std::string why_worse(const Tally& before, const Tally& after) {
  if (const std::string title = new_fault(before, after); !title.empty())
    return "It draws a new fault: " + title + ".";
  if (before.runs == 0) return after.failures > 0 ? "It did not run before, and fails." : "";
  if (before.failures > 0) return {};
  if (after.failures > 0) return "It passed, and now fails.";
  if (after.skip) return "It passed, and is now skipped: " + *after.skip;
  return after.missing ? "It passed, and is now missing from its program." : "";
}

}  // namespace rdmalab
