// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/git.h"

namespace rdmalab {

// How much of a commit's change a tree shows.
struct Traces {
  struct Share {
    size_t lines = 0, found = 0;
  };

  Share all;      // of the lines that it adds or removes
  Share telling;  // of its new lines or, if there are none, of those that it removes
};

// A scratch repository that reads the user's and upstream's, and writes to neither. Commits are
// tried and made here, without a work tree.
class Draft {
 public:
  // `upstream` may be empty.
  Draft(const Git& tree, const fs::path& upstream);

  const Git& tree() const { return tree_; }
  const std::optional<Git>& upstream() const { return upstream_; }
  // For all that is parsed, since none of the user's settings holds in it.
  const Git& git() const { return git_; }
  // For merging and committing: the same objects, under the settings that git cherry-pick has.
  const Git& as_user() const { return as_user_; }
  fs::path objects() const { return git_.tree() / "objects"; }

  // These throw the command that cures a shallow clone, and one that lacks objects.
  void check_deep() const;
  void check_whole() const;

  std::string tree_of(const std::string& commit) const;
  // A commit that only holds a tree.
  std::string wrap(const std::string& tree, const std::string& parent = {}) const;
  Strings files_between(const std::string& from, const std::string& to) const;
  // `tree` with those files as they are in `other`.
  std::string blend(const std::string& tree, const std::string& other, const Strings& files) const;

  Strings files_of(const std::string& commit) const { return files_of_each({commit})[commit]; }
  // By commit. A commit that changes nothing has no entry.
  std::map<std::string, Strings> files_of_each(const Strings& commits) const;
  std::map<std::string, std::string> patch_ids(const Strings& commits,
                                               const Strings& diff_options = {}) const;

  // `names` has other names under which the tree may have a file.
  Traces traces(const std::string& commit, const std::string& tree,
                const std::multimap<std::string, std::string>& names = {}) const;

 private:
  std::vector<Git> repositories() const;

  ScratchFolder scratch_;
  Git tree_;
  std::optional<Git> upstream_;
  Git git_, as_user_;
  std::set<fs::path> shallow_;  // the clones at whose ends the other does not go on
};

}  // namespace rdmalab
