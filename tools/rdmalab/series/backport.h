// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/process.h"
#include "series/series.h"

namespace rdmalab {

// A user's git work tree.
class Git {
 public:
  // Throws unless `tree` is the top of one, with a commit.
  explicit Git(const fs::path& tree);

  const fs::path& tree() const { return tree_; }
  // A path in the repository's own folder.
  fs::path internal(const std::string& name) const;

  // The trimmed output. Throws what git says if it fails.
  std::string run(const Strings& arguments, std::string_view input = {}) const;
  Output attempt(const Strings& arguments, std::string_view input = {}) const;
  // The same repository, with more in git's environment.
  Git with(const std::string& variable, const std::string& value) const;

  std::string head() const { return run({"rev-parse", "HEAD"}); }
  // "Name <address>", as git itself finds it.
  std::string committer() const;
  // Throws if tracked files have changed, or git is in the middle of something.
  void check_clean() const;

 private:
  Command command(Strings arguments) const;

  fs::path tree_;
  // Even "git status" would otherwise rewrite the index.
  std::map<std::string, std::string> variables_ = {{"GIT_OPTIONAL_LOCKS", "0"}};
};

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
  explicit Backport(const fs::path& tree);

  // What would happen. Changes nothing.
  Attempts survey(const std::vector<Patch>& patches) const;
  // Commits all of them, or on a conflict none. With `resolve` it commits those before the
  // conflict, and leaves that one marked in the files.
  Attempts commit(const std::vector<Patch>& patches, bool sign_off, bool resolve);
  // Writes files for "git am", unless there is a conflict. The tree stays as it is.
  Attempts format(const std::vector<Patch>& patches, bool sign_off, const fs::path& folder) const;

  // After a stop at a conflict: commits what the user has resolved and goes on, or undoes it all.
  Attempts resume();
  void abort();

 private:
  // What is kept in the repository's folder during a stop.
  struct Stop {
    std::string origin;   // HEAD before the backport
    std::string reached;  // HEAD at the stop
    bool sign_off = false;
    Strings patches;  // the conflicting one first
  };

  void check_idle() const;
  Stop read_stop() const;
  Attempts advance(const std::vector<Patch>& patches, bool sign_off, const std::string& origin);

  Git git_;
  fs::path stop_file_;
};

}  // namespace rdmalab
