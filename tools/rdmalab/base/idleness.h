// SPDX-License-Identifier: GPL-2.0
// Whether the cores that this process may use have time to spare.
#pragma once

#include "base/process.h"

namespace rdmalab {

class Idleness {
 public:
  // Whether most of a core has been idle since it last looked. It looks at most twice a second, and
  // otherwise says no, so that what the caller starts shows in the next answer.
  bool has_spare_core();

 private:
  Clock::time_point looked_ = Clock::now();
  double idle_ = idle_seconds();

  static double idle_seconds();
};

}  // namespace rdmalab
