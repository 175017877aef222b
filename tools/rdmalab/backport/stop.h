// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "backport/merge.h"

namespace rdmalab {

// The options that hold from a backport's beginning to its end.
struct BackportSettings {
  fs::path upstream = {}, vulns = {};
  bool sign_off = false, build = false, keep_abi = false, allow_unbuilt = false;
};

// What the repository keeps of a backport that has stopped at a conflict.
struct Stop {
  std::string branch;
  std::string origin;   // HEAD before the backport, or the last commit that the user has made in it
  std::string reached;  // HEAD at the stop
  BackportSettings settings = {};
  // What is left, the conflicting one first. There are none if only its last step was interrupted.
  Picks picks = {};
  Merge conflict = {};
  Strings files = {};  // all that the pick changes

  // What the work tree is left with.
  const std::string& tree() const { return picks.empty() ? reached : conflict.tree; }

  void write(const fs::path& file) const;
  // Nothing if there is no such file, or it is not one that write() made.
  static std::optional<Stop> read(const fs::path& file);
};

}  // namespace rdmalab
