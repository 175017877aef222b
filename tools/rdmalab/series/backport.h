// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "series/git.h"
#include "series/series.h"

namespace rdmalab {

// Makes a commit object of the user's from what `git` has in its index, and returns its id.
std::string commit_patch(const Git& git, const Patch& patch, const std::string& parent,
                         bool sign_off);

// A scratch copy of the RDMA folders at HEAD. The user's files, index and branches stay as they
// are.
class Draft {
 public:
  // Unless `keep_objects` is set, not even the repository's objects change.
  Draft(const Git& git, bool keep_objects);

  Attempt apply(const Patch& patch) { return apply_patch(patch, folder_); }
  // Commits what has been applied since the last call.
  void commit(const Patch& patch, bool sign_off);
  const std::string& tip() const { return tip_; }
  // A git that knows the draft's commits.
  const Git& git() const { return git_; }

 private:
  ScratchFolder scratch_;
  fs::path folder_ = scratch_.path() / "tree";
  Git git_;
  std::string tip_;
};

using Attempts = std::vector<Attempt>;

bool has_conflict(const Attempts& attempts);

// Carries patches into a git tree, as one commit each.
class Backport {
 public:
  explicit Backport(Git git) : git_(std::move(git)) {}

  // What would happen. Changes nothing.
  Attempts survey(const std::vector<Patch>& patches) const;
  // Commits all of them, or on a conflict none. With `resolve` it commits those before the
  // conflict, and leaves that one marked in the files.
  Attempts commit(const std::vector<Patch>& patches, bool sign_off, bool resolve);
  // Writes files for "git am", unless there is a conflict. The tree stays as it is.
  Attempts format(const std::vector<Patch>& patches, bool sign_off, const fs::path& folder) const;

  // After a stop at a conflict: commits what the user has resolved, and goes on.
  Attempts resume();

 private:
  void check_idle() const;
  Attempts advance(const std::vector<Patch>& patches, bool sign_off, const std::string& origin);

  Git git_;
};

}  // namespace rdmalab
