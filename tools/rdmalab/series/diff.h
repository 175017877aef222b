// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "series/user_patch.h"

namespace rdmalab {

// No files if `text` has no diff. Throws if it has a damaged one. `strip` is guessed by default.
UserPatch parse_diff(const std::string& name, const std::string& text,
                     std::optional<int> strip = {});

}  // namespace rdmalab
