// SPDX-License-Identifier: GPL-2.0
#include "series/backport.h"

#include "base/install.h"

namespace rdmalab {

Git::Git(const fs::path& tree) {
  install::require({"backport"});
  if (!is_folder(tree)) throw Error("{}: no such folder", tree.string());
  tree_ = fs::canonical(tree);
  const Output top = attempt({"rev-parse", "--show-toplevel"});
  if (top.status != 0 || !fs::equivalent(lines(top.out).at(0), tree_)) {
    throw Error("{} is not the top of a git work tree{}", tree.string(),
                top.status != 0 ? ": " + trim(top.err) : "");
  }
  if (attempt({"rev-parse", "--verify", "HEAD"}).status != 0)
    throw Error("{} has no commit yet", tree.string());
}

Command Git::command(Strings arguments) const {
  arguments.insert(arguments.begin(), "git");
  return {arguments, variables_, tree_};
}

fs::path Git::internal(const std::string& name) const {
  return tree_ / run({"rev-parse", "--git-path", name});
}

std::string Git::run(const Strings& arguments, std::string_view input) const {
  return trim(output_of(command(arguments), input));
}

Output Git::attempt(const Strings& arguments, std::string_view input) const {
  return capture(command(arguments), input);
}

Git Git::with(const std::string& variable, const std::string& value) const {
  Git other = *this;
  other.variables_[variable] = value;
  return other;
}

std::string Git::committer() const {
  const Output identity = attempt({"var", "GIT_COMMITTER_IDENT"});
  if (identity.status != 0)
    throw Error("git does not know who you are; set user.name and user.email with \"git config\"");
  return identity.out.substr(0, identity.out.find('>') + 1);
}

void Git::check_clean() const {
  for (const char* sign :
       {"rebase-merge", "rebase-apply", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"}) {
    if (fs::exists(internal(sign))) {
      throw Error(
          "git is in the middle of a rebase, merge or pick in {}; finish or abort that first",
          tree_.string());
    }
  }
  const Strings changes = lines(attempt({"status", "--porcelain", "--untracked-files=no"}).out);
  if (!changes.empty()) {
    throw Error("{} has uncommitted changes ({}{}); commit or stash them first", tree_.string(),
                changes[0].substr(3),
                changes.size() > 1 ? fmt::format(" and {} more", changes.size() - 1) : "");
  }
}

}  // namespace rdmalab
