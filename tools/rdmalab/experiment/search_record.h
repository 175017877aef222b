// SPDX-License-Identifier: GPL-2.0
// What a search has to tell besides its proof.
#pragma once

#include <map>

#include "base/text.h"

namespace rdmalab {

// A run that draws a fault, a leak or wrong data.
struct Replay {
  std::string title;
  std::string sentence;  // what is disturbed, and during what
  Strings command;       // it begins with "rdmalab"
};

struct SearchRecord {
  std::optional<Replay> witness = {};     // on "after" for a regression, and otherwise on "before"
  std::vector<Replay> other_faults = {};  // that both sides draw
  std::map<std::string, unsigned> trials = {};  // by the names of the kinds
  Strings subjects = {};                        // those that enter a changed function
  Strings leads = {};  // how changed lines were reached that the plain work does not reach
  double seconds = 0;
  unsigned seed = 0;
  bool has_checkers = false;  // as --debug gives them
  bool is_exhausted = false, is_interrupted = false;
};

}  // namespace rdmalab
