// SPDX-License-Identifier: GPL-2.0
// The kernel's reports of faults: how they begin, and their titles.
#pragma once

#include "base/text.h"

namespace rdmalab {

// Whether a message of the kernel's begins the report of a warning, an oops, a panic or a checker.
bool is_fault(const std::string& message);
// Whether it is of the kind that says only that something took too long.
bool is_stall(const std::string& message);

// A title is the kind of a fault and the first function outside its reporter, as in "KASAN:
// use-after-free in rxe_queue_cleanup". It is the same in every run, and before and after a patch.
class FaultTitles {
 public:
  // Takes each line of a log. `begins` is whether the line counts as the start of a report.
  void add(const std::string& line, bool begins);
  // Each once, since the last call.
  Strings take();

 private:
  void close();

  Strings titles_;
  std::string open_;  // a kind whose function is still to come
  size_t lines_ = 0;  // since that
};

}  // namespace rdmalab
