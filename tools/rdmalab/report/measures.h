// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "experiment/experiment.h"

namespace rdmalab {

// The median and range of each measure, on stock and patched.
std::string measures_report(const std::vector<Comparison>& measures, const std::string& release,
                            unsigned rounds, bool as_json);

}  // namespace rdmalab
