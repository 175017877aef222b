// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "commands/lab.h"
#include "testing/plan.h"
#include "testing/result.h"

namespace rdmalab {

// Runs the plan on each setup, in as many guests at once as there are CPUs. A test that crashes or
// hangs its guest fails alone: the next gets a new one.
TestResults run_tests(Lab& lab, const std::vector<Setup>& setups, const TestPlan& plan);

}  // namespace rdmalab
