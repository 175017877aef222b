// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "commands/lab.h"
#include "testing/result.h"

namespace rdmalab {

// Runs random operations for `minutes` on `fabric`, or shares them among all if that is empty.
// There is a result for each fabric. A failure has the seed and the last operations.
TestResults run_soak(Lab& lab, const Setup& setup, const std::string& fabric, double minutes,
                     unsigned seed);

}  // namespace rdmalab
