// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string>

namespace rdmalab {

// Whether a message of the kernel's begins the report of a warning, an oops, a panic or a checker.
bool is_fault(const std::string& message);
// Whether it is of the kind that says only that something took too long.
bool is_stall(const std::string& message);

}  // namespace rdmalab
