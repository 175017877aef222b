// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <map>
#include <string>

namespace rdmalab {

// A cpio archive of executable files, by their paths without the leading slash.
std::string make_initramfs(const std::map<std::string, std::string>& files);

}  // namespace rdmalab
