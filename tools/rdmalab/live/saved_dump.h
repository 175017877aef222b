// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "live/record.h"

namespace rdmalab {

inline constexpr size_t kLargestSavedDump = 256 << 20;

// Reads the output of one or more "rdma res show KIND -r -j". Errors begin with `file`.
RawObjects parse_saved_dump(const std::string& file, std::string text);

}  // namespace rdmalab
