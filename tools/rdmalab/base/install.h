// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/files.h"

// Where rdmalab's other parts are, in a checkout or an installation.
namespace rdmalab::install {

// The file that runs, even after a build or an upgrade has put another in its place.
inline const fs::path kRunningFile = "/proc/self/exe";

fs::path executable();
// A path of the source tree, such as "drivers/patches".
fs::path data(const fs::path& name);
// The rows of such a file, as words, without its comments; and the first word of each.
std::vector<Strings> table(const fs::path& name);
Strings names_in(const fs::path& name);

bool in_checkout();

// A program that runs in guests. In a checkout it is built if it is missing.
fs::path helper(const std::string& name);

// A row of tools/packages.
struct Need {
  std::string debian, fedora, sign;
};

// The rows of those groups, and those of them that are known not to be installed.
std::vector<Need> needs(const Strings& groups);
std::vector<Need> missing(const Strings& groups);
// How to install what is missing.
std::string advice(const Strings& groups);
// Throws that, unless nothing is.
void require(const Strings& groups);

}  // namespace rdmalab::install
