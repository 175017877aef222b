// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/files.h"

// Where rdmalab's other parts are, in a checkout or an installation.
namespace rdmalab::install {

fs::path executable();
// A path of the source tree, such as "drivers/patches".
fs::path data(const fs::path& name);
// The rows of such a file, as words, without its comments; and the first word of each.
std::vector<Strings> table(const fs::path& name);
Strings names_in(const fs::path& name);

bool in_checkout();

// A program that runs in guests. In a checkout it is built if it is missing.
fs::path helper(const std::string& name);

// Throws unless those groups of tools/packages are installed, and names all that is missing.
void require(const Strings& groups);

}  // namespace rdmalab::install
