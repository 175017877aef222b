// SPDX-License-Identifier: GPL-2.0
// How a program in a guest hands results to the tool: one line of JSON for each. Nothing else may
// go to its standard output.
#pragma once

#include <string>

namespace rdmalab::test {

void report_observation(const std::string& name, const std::string& device, const std::string& seen,
                        const std::string& wanted);
void report_sample(const std::string& name, const std::string& unit, double value);

// A line of the list of benchmarks.
void report_benchmark(const std::string& name, const std::string& fabric, bool counts_instructions);

}  // namespace rdmalab::test
