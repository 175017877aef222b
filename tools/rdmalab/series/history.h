// SPDX-License-Identifier: GPL-2.0
// A user's tree beside the upstream that it takes commits from. Neither is written to.
#pragma once

#include "series/git.h"

namespace rdmalab {

struct Commit {
  std::string id, subject;
  std::string cause = {};  // the commit that this one fixes, or is needed for
};

using Commits = std::vector<Commit>;

inline std::string short_id(const std::string& id) {
  return id.substr(0, 12);
}

// The commits that a message calls itself a backport of, as stable and vendor trees write that.
Strings upstream_ids(const std::string& message);

class History {
 public:
  // `upstream` may be empty.
  History(const Git& tree, const fs::path& upstream);

  // It reads both repositories, and writes its objects to objects().
  const Git& git() const { return git_; }
  fs::path objects() const { return scratch_.path() / "objects"; }
  const std::optional<Git>& upstream() const { return upstream_; }
  Strings files_of(const std::string& commit) const;
  std::string patch_id(const std::string& commit) const;

  // The tree's commit that carries one of those upstream commits, or has that patch id in `files`,
  // and is not reverted. Empty if there is none.
  std::string carrier(const Strings& ids, const std::string& patch_id, const Strings& files);
  std::string carrier(const std::string& commit);
  // As git rev-list lists them, but none that the tree has in its history.
  Strings unseen(const Strings& arguments, const Strings& paths = {}) const;

  // fixes.cc: upstream's fixes of those commits, and of the fixes, that the tree lacks.
  Commits later_fixes(const Strings& commits);
  // The same for all that the tree has below `paths`.
  Commits missing_fixes(const Strings& paths);

 private:
  struct Fix {
    Commit commit;
    Strings targets;  // abbreviated
  };

  void join_histories(const Git& tree);
  void read_messages();
  void read_patch_ids(const Strings& files);
  bool is_reverted(const std::string& commit, const std::string& name);

  Strings upstream_tips(const Strings& commits) const;
  std::vector<Fix> unseen_fixes(const Strings& tips) const;
  bool has_content(const std::string& commit);
  Commits follow(const std::vector<Fix>& fixes, std::set<std::string> wanted);

  ScratchFolder scratch_;
  std::optional<Git> upstream_;
  Git git_;
  // The tree's head. If that has nothing in common with upstream, also the release that it is of.
  Strings heads_;
  bool related_ = true;

  // The tree's commits, by the short ids of those that they carry and revert, and by patch id
  std::multimap<std::string, std::string> carriers_, reverts_, by_patch_id_;
  bool messages_read_ = false;
  std::set<std::string> files_read_;
};

}  // namespace rdmalab
