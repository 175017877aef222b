// SPDX-License-Identifier: GPL-2.0
// GoogleTest programs. A test whose name ends in a fabric, as "X/iwarp" does, runs there, and is
// dropped if the leg names another. The rest run on the leg's.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

// Ours, with those of KUnit.
Suites own_suites(const Leg& leg, const std::string& filter);
// The groups of tools/packages that those need.
Strings own_suites_packages();
// A user's program, which may be anything, and need the libraries of the leg's root.
Suites gtest_suites(Lab& lab, Leg leg, const fs::path& program, const std::string& filter);

// The result of a program that was to run the one test `name`. `report` is its JSON, if any.
Result gtest_result(const std::string& name, const std::string& report, const std::string& output,
                    int status);

}  // namespace rdmalab
