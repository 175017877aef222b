// SPDX-License-Identifier: GPL-2.0
// A user's checkout of blktests. Its own ./check runs each test.
#pragma once

#include "suite/outside.h"

namespace rdmalab {

// A test may run under several conditions, each of which prints a line that ends in its status.
Result blktests_result(const std::string& output, int status);

}  // namespace rdmalab
