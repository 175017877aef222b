// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/files.h"
#include "util/text.h"

namespace rdmalab {

// One diff of a user's, as patch -p1 takes it.
struct UserPatch {
  std::string name;
  std::string diff;
};

// The parts of a kernel tree that are staged, and so can be patched without building the kernel.
const Strings& staged_folders();

// The diffs in a plain diff, a mail or an mbox, in order. `name` is for messages.
std::vector<UserPatch> parse_patches(const std::string& name, const std::string& text);
std::vector<UserPatch> read_patches(const Strings& files);

}  // namespace rdmalab
