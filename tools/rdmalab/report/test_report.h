// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "testing/result.h"

namespace rdmalab {

// "N passed, N failed, N skipped"
std::string closing_line(const TestResults& results);

// A table of tests by kernels, and then the reason of each skip and failure.
std::string text_report(const TestResults& results);
std::string tap_report(const TestResults& results);
std::string junit_report(const TestResults& results);
std::string json_report(const TestResults& results);

}  // namespace rdmalab
