// SPDX-License-Identifier: GPL-2.0
// Our patches and users', and the series that they make.
#pragma once

#include "base/files.h"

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
// Applies a patch with its files. On a conflict nothing changes, unless `mark_conflict` is set.
Attempt apply_patch(const Patch& patch, const fs::path& tree, bool mark_conflict = false);

// The features and then the extras, in the order of applying.
const std::vector<Patch>& all_patches();
const Patch& find_patch(const std::string& name);

// The patches of those features and all that they need, in order. By default the five features.
std::vector<Patch> patches_for(const Strings& features, bool with_shim);
// `name` and every patch that needs it.
Strings with_dependents(const std::string& name);

// One diff of a user's.
struct UserPatch {
  std::string name;
  std::string diff;
  int strip = 1;  // as for patch -p
};

// The parts of a kernel tree that are staged, and so can be patched without building the kernel.
Strings staged_folders();

// The diffs in a plain diff, a mail or an mbox, in order. `name` is for messages.
std::vector<UserPatch> parse_patches(const std::string& name, const std::string& text);
std::vector<UserPatch> read_patches(const Strings& files);
// Returns a line for each hunk that needed fuzz. Throws if a hunk fails, or if it needed fuzz and
// landed outside the function that it names.
Strings apply_user_patch(const UserPatch& patch, const fs::path& tree);

// What is applied to a kernel's source.
struct Series {
  bool stock = false;  // none of our patches
  Strings omit = {};   // those of ours to leave out, by name
  std::vector<UserPatch> patches = {};
  bool allow_abi_change = false;
  bool for_gdb = false;  // built with full debug information
};

}  // namespace rdmalab
