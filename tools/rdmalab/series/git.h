// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/process.h"

namespace rdmalab {

// A user's git repository.
class Git {
 public:
  // Throws unless `tree` is the top of a work tree, with a commit.
  explicit Git(const fs::path& tree);
  // One that is only read, and so may be bare.
  static Git any(const fs::path& repository);

  const fs::path& tree() const { return tree_; }
  // A path in the repository's own folder.
  fs::path internal(const std::string& name) const;

  // These two throw what git says if it fails. The second trims the output.
  std::string output(const Strings& arguments, std::string_view input = {}) const;
  std::string run(const Strings& arguments, std::string_view input = {}) const;
  Output attempt(const Strings& arguments, std::string_view input = {}) const;
  // The same repository, with more in git's environment.
  Git with(const std::string& variable, const std::string& value) const;
  // The same, but new objects go to `folder`. It can read the objects of `others` too.
  Git writing_to(const fs::path& folder, const std::vector<Git>& others = {}) const;

  std::string head() const { return run({"rev-parse", "HEAD"}); }
  // The full id. Throws if a user's `revision` names no commit.
  std::string commit_of(const std::string& revision) const;
  // As git log --format prints it.
  std::string field(const std::string& commit, const std::string& format) const;
  // "Name <address>", as git itself finds it.
  std::string committer() const;
  // Throws if tracked files have changed, or git is in the middle of something.
  void check_clean() const;

 private:
  Git() = default;
  Command command(Strings arguments) const;

  fs::path tree_;
  // Even "git status" would otherwise rewrite the index. A file's name is no pattern.
  std::map<std::string, std::string> variables_ = {{"GIT_OPTIONAL_LOCKS", "0"},
                                                   {"GIT_LITERAL_PATHSPECS", "1"}};
};

}  // namespace rdmalab
