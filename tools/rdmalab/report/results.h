// SPDX-License-Identifier: GPL-2.0
// The results of an experiment, for people and programs to read.
#pragma once

#include "experiment/baseline.h"
#include "experiment/experiment.h"

namespace rdmalab {

// "N passed, N failed, N skipped"
std::string closing_line(const Results& results);

// A table of tests by kernels, and then the reason of each skip and failure.
std::string text_report(const Results& results);
std::string tap_report(const Results& results);
std::string junit_report(const Results& results);
std::string json_report(const Results& results, const std::optional<Changes>& changes = {});
std::string changes_report(const Changes& changes);

// The median and range of each measure, on stock and patched.
std::string measures_report(const std::vector<Comparison>& measures, const std::string& release,
                            unsigned rounds, bool as_json);

}  // namespace rdmalab
