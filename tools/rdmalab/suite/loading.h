// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "suite/suite.h"

namespace rdmalab {

// A test that loads each of `modules`, as far as the filter takes it. Teardown unloads them.
Suites loading_suites(const Strings& modules, const std::string& filter);

}  // namespace rdmalab
