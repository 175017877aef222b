// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/git.h"
#include "base/pattern.h"

namespace rdmalab {

// What a tree's Makefile calls it. All is empty without one.
struct Release {
  std::string series = {};  // such as 6.1
  Strings tags = {};        // of releases that it has all of, the newest first
};

inline Release release_of(const Git& tree) {
  static const Pattern kVersion(
      "\nVERSION *= *([0-9]+)\nPATCHLEVEL *= *([0-9]+)\n(SUBLEVEL *= *([0-9]*)\n)?"
      "(EXTRAVERSION *= *(-rc[0-9]+))?");
  const Strings found =
      kVersion.find("\n" + tree.attempt({"cat-file", "blob", "HEAD:Makefile"}).out);
  if (found.empty()) return {};
  const std::string series = found[1] + "." + found[2];
  if (!found[6].empty()) return {series, {"v" + series + found[6]}};
  return {series, {"v" + series + "." + found[4], "v" + series}};
}

}  // namespace rdmalab
