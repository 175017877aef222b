// SPDX-License-Identifier: GPL-2.0
// Suites whose one result is how a command ended.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

// A user's command, whose status is in the outcome of its one result. Only rank 0 gets the input.
Suite command_suite(const Job& job);
// The same in a fresh guest for each round, with its output in the result. It is an error if the
// command cannot be started, and a witness if it fails or times out.
Suite reproducer_suite(const Strings& argv);
// Random operations for `minutes` on `fabric`, or shared among all fabrics if that is empty.
Suites soak_suites(const std::string& fabric, double minutes, unsigned seed);

}  // namespace rdmalab
