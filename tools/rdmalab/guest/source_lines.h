// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <map>
#include <optional>

#include "util/files.h"

namespace rdmalab {

// Files with debug information, by module. The kernel itself has the empty name.
using DebugFiles = std::map<std::string, fs::path>;

// A place in a kernel's report, such as "cma_add_one+0x1f/0x2a0 [rdma_cm]".
struct Frame {
  std::string function;
  uint64_t offset = 0;
  std::string module = {};
};

std::optional<Frame> parse_frame(std::string_view line);

// `report` with a file and line after each frame that `files` can place.
std::string with_source_lines(const std::string& report, const DebugFiles& files);

}  // namespace rdmalab
