// SPDX-License-Identifier: GPL-2.0
// The suites of our kunit folders. Each is a module, which runs all its cases when it is loaded.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

Suites kunit_suites(const std::string& filter);
// The results of those cases, from the kernel's log. A fault belongs to the case that ends next.
Results parse_ktap(const Strings& names, const LogLines& log);

}  // namespace rdmalab
