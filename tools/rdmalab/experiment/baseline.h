// SPDX-License-Identifier: GPL-2.0
// Results beside those of an earlier run.
#pragma once

#include "base/files.h"
#include "suite/result.h"

namespace rdmalab {

// The results in a report of "test --json".
Results read_baseline(const fs::path& file);

struct Change {
  Result now;
  std::optional<Result> then;  // nothing for a new test
};

struct Changes {
  std::vector<Change> worse = {}, better = {};
  size_t compared = 0;
  size_t not_run = 0;  // of the baseline's tests on these kernels
};

// A test is worse if it passed and no longer does, if it has begun to fail, or if it has begun to
// draw a kernel fault. A baseline of one kernel serves for any other.
Changes compare_with_baseline(const Results& baseline, const Results& results);

}  // namespace rdmalab
