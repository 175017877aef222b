// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "vm/channel.h"
#include "vm/source_lines.h"

namespace rdmalab {

// Stops the guest, tells the user how to attach gdb, and returns once that has let the guest
// continue. `socket` is the machine's debugger. What was built in `built_in` is now in `source`.
void wait_for_debugger(Channel& channel, const Architecture& arch, const fs::path& socket,
                       const DebugFiles& files, const fs::path& built_in, const fs::path& source);

}  // namespace rdmalab
