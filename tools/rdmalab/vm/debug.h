// SPDX-License-Identifier: GPL-2.0
// Debug information: for gdb, and for the kernel's reports.
#pragma once

#include "vm/channel.h"

namespace rdmalab {

// Files with debug information, by module. The kernel itself has the empty name.
using DebugFiles = std::map<std::string, fs::path>;

// `report` with a file and line after each frame that `files` can place.
std::string with_source_lines(const std::string& report, const DebugFiles& files);

// `report` with a frame in place of each bare address in a module, from an earlier /proc/kallsyms.
std::string with_module_symbols(const std::string& report, const std::string& kallsyms);

// Stops the guest, tells the user how to attach gdb, and returns once that has let the guest
// continue. `socket` is the machine's debugger. What was built in `built_in` is now in `source`.
void wait_for_debugger(Channel& channel, const fs::path& socket, const DebugFiles& files,
                       const fs::path& built_in, const fs::path& source);

}  // namespace rdmalab
