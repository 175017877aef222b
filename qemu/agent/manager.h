// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <vector>

#include "system.h"

namespace rdmalab::agent {

// Starts a subnet manager that keeps its files in `folder`. Returns when it has made every
// InfiniBand port active, and throws what it printed if it ends before that.
void start_manager(const fs::path& folder, const std::vector<std::string>& arguments);

}  // namespace rdmalab::agent
