// SPDX-License-Identifier: GPL-2.0
// Encodings, compression and archives.
#pragma once

#include <map>

#include "base/text.h"

namespace rdmalab {

// Replaces what is not UTF-8, and control characters other than newline and tab.
std::string printable(std::string_view text);

// Bytes that are not compressed stay as they are. Refuses a result larger than `limit`.
std::string decompress(std::string_view bytes, size_t limit = SIZE_MAX);
// An initramfs of executable files, by their paths without the leading slash.
std::string make_cpio(const std::map<std::string, std::string>& files);

}  // namespace rdmalab
