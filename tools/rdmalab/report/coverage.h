// SPDX-License-Identifier: GPL-2.0
// What ran of a change, for people and programs to read.
#pragma once

#include "base/json.h"
#include "modules/coverage.h"

namespace rdmalab {

using Coverages = std::vector<Coverage>;  // one for each kernel

// It ends with the changed lines that nothing reached.
std::string coverage_text(const Coverages& all);
// The members "coverage" and "uncounted".
Json coverage_json(const Coverages& all);
std::string lcov_report(const Coverages& all);

}  // namespace rdmalab
