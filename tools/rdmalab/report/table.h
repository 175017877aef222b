// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// Columns of text. The first row is the heading.
std::string format_table(const std::vector<Strings>& rows);

// "1.5 GiB"
std::string format_bytes(uintmax_t bytes);

}  // namespace rdmalab
