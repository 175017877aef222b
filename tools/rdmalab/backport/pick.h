// SPDX-License-Identifier: GPL-2.0
// The one thing that a backport is a list of, and its three sources.
#pragma once

#include "backport/draft.h"
#include "backport/mention.h"
#include "backport/vulns.h"
#include "series/series.h"

namespace rdmalab {

// A commit that a report names beside the picks.
struct Related {
  std::string id, subject;
  std::string cause = {};     // the commit that it fixes, or is needed for; a fix may name none
  std::string claimant = {};  // the tree's commit that claims to be it, though the tree lacks it
  Strings cves = {};
};

struct Pick {
  enum class Source { kCommit, kPatch, kOurs };
  enum class State { kApplies, kPresent, kNeedless, kConflicts, kDropped };

  Source source = Source::kCommit;
  UserPatch patch = {};       // the name, author and message; and the diff of a user's patch
  std::string upstream = {};  // the commit, where upstream has it

  // What became of it
  State state = State::kApplies;
  std::string commit = {};    // the new one, or the tree's that has it already
  std::string claimant = {};  // as above
  Strings cves = {};
  Strings places = {};     // of a conflict
  std::string hunks = {};  // those that failed, beside the tree's lines
  std::vector<Related> prerequisites = {};
  bool only_candidates = false;  // the search ended before it found a set that suffices
  std::string range_diff = {};

  // With a build
  std::string build_error = {};
  Strings uncompiled = {}, changed_exports = {}, removed_exports = {};
  bool breaks_abi = false;  // which was to be kept

  Mentions mentions() const { return mentions_in(patch.title() + "\n\n" + patch.body); }
  // The commits of which its own message calls it a backport.
  Strings claims() const { return ids_of(mentions(), Mention::Kind::kCopyOf); }
  std::string message() const;
  bool is_broken() const { return !build_error.empty() || breaks_abi; }
  bool has_failed() const { return state == State::kConflicts || is_broken(); }
};

using Picks = std::vector<Pick>;

// From commits, ranges and CVEs, in the order given.
Picks picks_of(const Draft& draft, const Strings& revisions, const Vulns& vulns);
Picks picks_of(const Draft& draft, const UserPatches& patches);
Picks picks_of(const std::vector<Patch>& ours);

}  // namespace rdmalab
