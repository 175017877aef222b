// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "testing/result.h"

namespace rdmalab {

// The names in the output of --gtest_list_tests, without the disabled ones.
Strings parse_gtest_list(const std::string& output);
// The result of a GoogleTest program that was told to run the one test `name`.
TestResult parse_gtest_run(const std::string& name, const std::string& output, int status);

// The cases in the source of a KUnit suite, as "KUnit.suite.case".
Strings parse_kunit_source(const std::string& source);
// The results of those cases, from the console. A fault belongs to the case that ends next.
TestResults parse_ktap(const Strings& names, const std::string& console);

// As --gtest_filter: "A*:B*-C*" takes what matches A* or B*, unless it matches C*.
bool matches_filter(const std::string& filter, const std::string& name);

}  // namespace rdmalab
