// SPDX-License-Identifier: GPL-2.0
// The runs of one test on one side, and the one meaning of "worse".
#pragma once

#include <set>

#include "suite/result.h"

namespace rdmalab {

struct Tally {
  unsigned runs = 0, failures = 0;       // without the skips
  std::optional<Result> failure = {};    // the one that says most
  std::set<std::string> titles = {};     // of its faults; an empty one stands for any
  std::optional<std::string> skip = {};  // why, if it was ever skipped
  bool missing = false;                  // from a program that ran

  // An error says nothing of the test, unless a fault came with it.
  void add(Result run);
  bool always_passes() const { return runs > 0 && failures == 0; }
};

// The title of a fault that only `after` draws, or an empty text.
std::string new_fault(const Tally& before, const Tally& after);
// Empty if it is not worse.
std::string why_worse(const Tally& before, const Tally& after);

}  // namespace rdmalab
