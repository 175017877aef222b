// SPDX-License-Identifier: GPL-2.0
// "backport" beside git itself, on a history that is as long as a vendor's.
#pragma once

#include "suite/benchmark.h"

namespace rdmalab {

Suite backport_benchmark();

}  // namespace rdmalab
