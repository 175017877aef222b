// SPDX-License-Identifier: GPL-2.0
// All benchmarks.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

// `blktests` is a checkout, or empty.
Suites bench_suites(const std::string& filter, const fs::path& blktests);

}  // namespace rdmalab
