// SPDX-License-Identifier: GPL-2.0
// Results beside those of an earlier run.
#pragma once

#include "base/files.h"
#include "modules/coverage.h"
#include "suite/result.h"

namespace rdmalab {

// The results in a report of "test --json".
Results read_baseline(const fs::path& file);

struct Change {
  Result now;
  std::optional<Result> then;  // nothing for a new test
  bool missing = false;        // from a program that ran; `now` is then only its name
  std::string new_fault = {};  // a title
};

struct Changes {
  std::vector<Change> worse = {}, better = {}, flaky = {};
  size_t compared = 0;
  size_t not_run = 0;  // of the baseline's tests on these kernels

  // The indexes of the suites in which a repeat could clear a test, or take its credit.
  std::set<size_t> suites_to_repeat() const;
  // What is not worse or better in `again` too is flaky. A new fault counts however rare it is.
  void confirm(const Changes& again);
};

// A baseline of one kernel serves for any other. `is_asked` is whether this run was to have a test.
Changes compare_with_baseline(
    const Results& baseline, const Results& results,
    const std::function<bool(const Result&)>& is_asked = [](const Result&) { return true; });

// What decides the status of "test": the failures, or with a baseline those that are worse. It is
// an error if nothing was tested, or no changed line ran.
Outcome verdict_on(const Results& results, const std::optional<Changes>& changes,
                   const std::vector<Coverage>& coverages = {});

}  // namespace rdmalab
