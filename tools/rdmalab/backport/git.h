// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/process.h"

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
  Command command(const Strings& arguments) const;

  fs::path tree_;
  std::map<std::string, std::string> variables_;
};

}  // namespace rdmalab
