// SPDX-License-Identifier: GPL-2.0
// What a pick does to a tree.
#pragma once

#include "backport/pick.h"

namespace rdmalab {

struct Merge {
  std::string tree;  // with markers, where there is a conflict
  bool is_needless = false;
  Strings notes = {};  // of hunks that needed fuzz

  // Of a conflict
  Strings places = {};
  Strings files = {};     // those that are the user's to resolve
  Strings unmarked = {};  // those of them in which git has put no marker
  Strings stages = {};    // as git update-index --index-info takes them
  std::string hunks = {};

  bool conflicts() const { return !places.empty(); }
  bool gives(const std::string& wanted) const { return !conflicts() && tree == wanted; }
};

// As git cherry-pick.
Merge merge_commit(const Draft& draft, const std::string& tree, const std::string& commit);
Merge merge_pick(const Draft& draft, const std::string& tree, const Pick& pick);

// The places in `file` where `tree` has a marker, made of one of `signs`, that `base` lacks.
Strings markers_in(const Draft& draft, const std::string& base, const std::string& tree,
                   const std::string& file, const std::string& signs = "<");

// Throws unless `tree` has the code by which one of our patches is recognised.
void check_has_patch(const Draft& draft, const std::string& tree, const Patch& patch);

}  // namespace rdmalab
