// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/files.h"

// Where rdmalab's other parts are, in a checkout or an installation.
namespace rdmalab::install {

fs::path executable();
// A path of the source tree, such as "drivers/patches".
fs::path data(const fs::path& name);
// A program that runs in guests.
fs::path helper(const std::string& name);

}  // namespace rdmalab::install
