// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "backport/git.h"
#include "modules/series.h"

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

}  // namespace rdmalab
