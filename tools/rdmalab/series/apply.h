// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "series/user_patch.h"

namespace rdmalab {

struct Refusal : Error {
  using Error::Error;
  bool already_applied = false;
  Strings places = {};     // of a conflict
  std::string hunks = {};  // each that failed, and the nearest lines of its file
};

// Returns a line for each hunk that needed fuzz. Throws Refusal with the cause, and then leaves the
// files as they were.
Strings apply_user_patch(const UserPatch& patch, const fs::path& tree);
// Applies what applies, and marks the rest in the files.
void merge_user_patch(const UserPatch& patch, const fs::path& tree);

}  // namespace rdmalab
