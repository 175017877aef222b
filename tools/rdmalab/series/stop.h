// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "series/git.h"

namespace rdmalab {

// What is kept in the repository's folder while a backport has stopped at a conflict.
struct Stop {
  std::string origin;   // HEAD before the backport
  std::string reached;  // HEAD at the stop
  bool sign_off = false;
  // What is left, the conflicting one first: our patches by name, or else a user's picks
  Strings patches = {};
  std::string picks = {};

  static fs::path file(const Git& git) { return git.internal("rdmalab-backport"); }
  // The first throws if there is a stop, and the others if there is none.
  static void check_none(const Git& git);
  static Stop read(const Git& git);
  static void abort(const Git& git);

  void write(const Git& git) const;
};

}  // namespace rdmalab
