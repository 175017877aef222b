// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/link.h"
#include "guest/source_lines.h"

namespace rdmalab {

// Stops the guest, tells the user how to attach gdb with the symbols of `files`, and returns once
// that has let the guest continue. The guest's machine must have `socket` for its debugger.
void wait_for_debugger(Link& link, const DebugFiles& files, const fs::path& socket);

}  // namespace rdmalab
