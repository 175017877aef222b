// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// One object of a raw dump.
struct RawObject {
  std::string device;
  std::string bytes;
};

inline constexpr size_t kLargestSavedDump = 256 << 20;

// Reads the output of one or more "rdma res show KIND -r -j". Errors begin with `file`.
std::vector<RawObject> parse_saved_dump(const std::string& file, std::string_view text);

}  // namespace rdmalab
