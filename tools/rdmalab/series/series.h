// SPDX-License-Identifier: GPL-2.0
// Our patches and users', and the series that they make.
#pragma once

#include "series/edited_files.h"
#include "series/user_patch.h"

namespace rdmalab {

// One of our patches, as its file describes it.
struct Patch {
  std::string name;
  std::string series;
  fs::path file = {};
  std::string message = {};  // of its commit
  std::string feature = {};
  Strings needs = {};  // patches that it builds on
  Strings adds = {};   // our files that come with it, by their paths in a kernel tree
  bool is_shim = false;
  std::string test = {};  // a filter for tests that fail without it

  std::string subject() const { return message.substr(0, message.find('\n')); }
};

// kNeedless is for a fix of a bug that the tree does not have.
enum class PatchState { kMissing, kPresent, kNeedless, kConflicts };

struct Attempt {
  Patch patch;
  PatchState state;     // before the attempt
  Strings places = {};  // of a conflict
};

// Only looks. It sees a conflict with another version of the change, but tries no hunk.
Attempt state_of(const Patch& patch, const fs::path& tree);
// Applies a patch with its files. A conflict is applied as far as it goes, and marked.
Attempt apply_patch(const Patch& patch, const fs::path& tree);

// "old" gives an RDMA stack from before Linux 5.10 what the features build on.
inline constexpr const char* kAllSeries = "old features extras";
// Whether a patch is for older trees alone, so that the user of this one need not hear of it.
bool is_irrelevant(const Attempt& attempt);

// Those of all series, in the order of applying.
const std::vector<Patch>& all_patches();
const Patch& find_patch(const std::string& name);

// The patches of those features and all that they need, in order. By default the five features.
std::vector<Patch> patches_for(const Strings& features, bool with_shim);

// The parts of a kernel tree that every set is built from.
Strings staged_folders();

// What is applied to a kernel's source.
struct Series {
  bool stock = false;  // none of our patches
  Strings omit = {};   // those of ours to leave out, by name
  // The user's changes, in the order of applying. Ours come before the last.
  std::shared_ptr<const EditedFiles> edited = {};
  UserPatches reverts = {};
  UserPatches patches = {};

  const EditedFiles& edited_files() const;
  bool has_changes() const { return edited || !reverts.empty() || !patches.empty(); }
  Strings changed_paths() const;
  // `omit`, and every patch that needs one of those.
  Strings left_out() const;
};

}  // namespace rdmalab
