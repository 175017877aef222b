// SPDX-License-Identifier: GPL-2.0
// The results of an experiment, for people and programs to read.
#pragma once

#include "experiment/baseline.h"
#include "report/coverage.h"

namespace rdmalab {

// "N passed, N failed, N skipped"
std::string closing_line(const Results& results);

// A table of tests by kernels, and then the reason of each skip and failure.
std::string text_report(const Results& results, const Coverages& coverages = {});
std::string tap_report(const Results& results);
std::string junit_report(const Results& results);
std::string json_report(const Results& results, const std::optional<Changes>& changes = {},
                        const Coverages& coverages = {});
std::string changes_report(const Changes& changes);

}  // namespace rdmalab
