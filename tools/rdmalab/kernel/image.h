// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string>

#include "util/files.h"

namespace rdmalab {

// The ELF kernel inside a bzImage. QEMU enters it directly, which saves emulating the unpacking.
std::string extract_vmlinux(const std::string& bzimage);

// The bytes of a .ko file, which may be compressed.
std::string read_module(const fs::path& path);

}  // namespace rdmalab
