// SPDX-License-Identifier: GPL-2.0
// Carrying anyone's commits and patches into a git tree.
#pragma once

#include "series/history.h"
#include "series/user_patch.h"

namespace rdmalab {

struct Pick {
  enum class State { kApplies, kPresent, kConflicts, kDropped };

  std::string upstream;  // the commit, where upstream has it
  UserPatch patch;       // has no files if the commit is what is picked

  // What became of it
  State state = State::kApplies;
  std::string commit = {};  // the new one, or the tree's that has it already
  Strings places = {};      // of a conflict
  Commits prerequisites = {};
  bool only_candidates = false;  // the search ended before it found a set that suffices
  std::string range_diff = {};

  // With a build
  std::string build_error = {};
  Strings uncompiled = {}, changed_exports = {}, removed_exports = {};

  bool has_failed() const { return state == State::kConflicts || !build_error.empty(); }
};

using Picks = std::vector<Pick>;

// pick.cc: from commits and ranges of upstream, in the order given; and from patches.
Picks picks_of(const History& history, const Strings& revisions);
Picks picks_of(const History& history, const UserPatches& patches);

// Makes trees and commits among the history's scratch objects.
class Merger {
 public:
  struct Merge {
    std::string tree;  // with markers, where there is a conflict
    Strings places = {}, files = {};
    std::string stages = {};  // as git update-index -z --index-info takes them
  };

  explicit Merger(const History& history);

  const Merge& merge(const std::string& tree, const std::string& commit);
  Merge apply(const std::string& tree, const UserPatch& patch) const;
  // With the pick's author and message.
  std::string commit(const Pick& pick, const std::string& tree, const std::string& parent,
                     bool sign_off) const;
  // One that only holds a tree.
  std::string wrap(const std::string& tree, const std::string& parent = {}) const;

 private:
  const History& history_;
  Git git_;
  std::map<std::pair<std::string, std::string>, Merge> merged_;
};

// prerequisites.cc: fills them in for a commit that conflicts on `tree`.
void find_prerequisites(History& history, Merger& merger, const std::string& tree, Pick& pick);

// picking.cc
struct PickOptions {
  fs::path upstream = {};
  bool sign_off = false, build = false;
  bool dry_run = false, resolve = false;
  fs::path format_patch = {};
};

struct Picked {
  Picks picks;
  Commits later_fixes = {};
  bool committed = false, stopped = false, built = false;
};

// Builds `base` and the new commits of `picks`, and fills in how that went.
using BuildPicks = void (*)(const fs::path& tree, const History& history, const std::string& base,
                            Picks& picks);

// Commits all of them or, if one fails, none. With `resolve` it commits those before a conflict,
// and leaves that one marked in the files.
Picked pick_into(const Git& tree, const PickOptions& options, const Strings& revisions,
                 const UserPatches& patches, BuildPicks build);
// Whether the backport that has stopped in `tree` is of picks.
bool has_stopped_picks(const Git& tree);
// Commits what the user has resolved, and goes on.
Picked resume_picks(const Git& tree, bool with_build, BuildPicks build);

}  // namespace rdmalab
