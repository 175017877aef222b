// SPDX-License-Identifier: GPL-2.0
// The benchmarks of the InfiniBand fabric.
#pragma once

#include "suite/benchmark.h"

namespace rdmalab {

Suites subnet_benchmarks();

}  // namespace rdmalab
