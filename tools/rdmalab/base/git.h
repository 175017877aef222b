// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <functional>

#include "base/process.h"

namespace rdmalab {

// A git repository. Nothing that is run on it downloads anything.
class Git {
 public:
  // Throws unless `tree` is the top of a work tree, with a commit.
  explicit Git(const fs::path& tree);
  // One that is only read, and so may be bare.
  static Git any(const fs::path& repository);
  // None at all, so that git passes over no file. None of the user's settings holds there.
  static Git outside(const fs::path& folder = "/");
  // A new, bare one that can read the objects of `others`. It has no settings either, and no
  // attribute changes a file's bytes.
  static Git plain(const fs::path& folder, const std::vector<Git>& others);

  const fs::path& tree() const { return tree_; }
  // A path in the repository's own folder.
  fs::path internal(const std::string& name) const;

  // These two throw what git says if it fails. The second trims the output.
  std::string output(const Strings& arguments, std::string_view input = {}) const;
  std::string run(const Strings& arguments, std::string_view input = {}) const;
  Output attempt(const Strings& arguments, std::string_view input = {}) const;
  // The parts of an output that has a NUL after each.
  Strings list(const Strings& arguments, std::string_view input = {}) const;
  // The same for an output that is too large to hold.
  void stream(const Strings& arguments, std::string_view input,
              const std::function<void(std::string_view)>& take) const;
  // The same repository, with more in git's environment.
  Git with(const std::string& variable, const std::string& value) const;

  std::string head() const { return run({"rev-parse", "HEAD"}); }
  // The full name of the branch that is checked out, or "HEAD".
  std::string branch() const;
  // The full id, or nothing.
  std::string find_commit(const std::string& revision) const;
  bool is_ancestor(const std::string& commit, const std::string& of) const;
  // The full id. Throws if a user's `revision` names no commit.
  std::string commit_of(const std::string& revision) const;
  // As git log --format prints it.
  std::string field(const std::string& commit, const std::string& format) const;
  Strings unmerged_files() const;
  // "Name <address>", as git itself finds it.
  std::string committer() const;

 private:
  Git() = default;
  Command command(const Strings& arguments) const;

  fs::path tree_;
  Strings settings_ = {
      // These would write beside an index that is not the user's, or make git trust it.
      "core.splitIndex=false", "core.fsmonitor=false", "core.ignoreStat=false",
      // And these would change what we read and write.
      "i18n.commitEncoding=UTF-8", "i18n.logOutputEncoding=UTF-8", "diff.suppressBlankEmpty=false"};
  // Even "git status" would otherwise rewrite the index. A file's name is no pattern.
  std::map<std::string, std::string> variables_ = {
      {"GIT_OPTIONAL_LOCKS", "0"}, {"GIT_LITERAL_PATHSPECS", "1"}, {"GIT_ALLOW_PROTOCOL", "none"}};
};

inline std::string short_id(const std::string& id) {
  return id.substr(0, 12);
}

// As git's --stdin takes them, with -z and without.
std::string with_nuls(const Strings& parts);
std::string one_a_line(const Strings& parts);

Strings with_paths(Strings arguments, const Strings& paths);
// Each once, from entries as git ls-files --stage prints them.
Strings files_of_stages(const Strings& stages);

}  // namespace rdmalab
