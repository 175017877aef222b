// SPDX-License-Identifier: GPL-2.0
// Our programs for guests, and the other side of qemu/lib/results.h.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

// Its path, in the leg's guests as on the host.
fs::path helper_of(const Leg& leg, const std::string& name);
// As Suite::adapt: has it built before the guest starts.
std::function<void(Leg&)> needing_helper(const std::string& name);

// A helper that prints each result as a line of JSON. Any other line is an error.
Suite program_suite(const std::string& fabric, const Strings& argv);
Results parse_results(const std::string& output);

}  // namespace rdmalab
