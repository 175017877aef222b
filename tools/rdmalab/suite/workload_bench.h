// SPDX-License-Identifier: GPL-2.0
// How long the workloads take, and what coverage and poisoning add.
#pragma once

#include "suite/benchmark.h"

namespace rdmalab {

Suites workload_benchmarks();

}  // namespace rdmalab
