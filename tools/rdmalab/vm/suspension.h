// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/process.h"

namespace rdmalab {

// For how long we have been kept from running since the first call, as by Ctrl-Z. A guest's clock
// goes on meanwhile.
Clock::duration time_suspended();

// The time by which deadlines go.
inline Clock::time_point waking_time() {
  const Clock::time_point now = Clock::now();
  return now - time_suspended();
}

}  // namespace rdmalab
