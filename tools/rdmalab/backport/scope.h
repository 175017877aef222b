// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "backport/history.h"

namespace rdmalab {

// The commits that touch some paths, under any name that their files have had.
struct Scope {
  std::set<std::string> commits = {};
  std::multimap<std::string, std::string> names = {};  // each rename, in both directions
  Strings tops = {};

  bool has(const std::string& file) const;
};

// Throws if no commit of upstream touches one of the paths.
Scope scope_of(const History& history, const Strings& paths);

}  // namespace rdmalab
