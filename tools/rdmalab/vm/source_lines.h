// SPDX-License-Identifier: GPL-2.0
// Files and lines for the kernel's reports.
#pragma once

#include <map>

#include "base/files.h"

namespace rdmalab {

// Files with debug information, by module. The kernel itself has the empty name.
using DebugFiles = std::map<std::string, fs::path>;

// `report` with a file and line after each frame that `files` can place.
// With `of_callers`, what was inlined from the kernel's headers gets the line that calls it.
std::string with_source_lines(const std::string& report, const DebugFiles& files,
                              bool of_callers = false);

// `report` with a frame in place of each bare address in a module, from an earlier /proc/kallsyms.
std::string with_module_symbols(const std::string& report, const std::string& kallsyms);

}  // namespace rdmalab
