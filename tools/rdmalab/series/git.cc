// SPDX-License-Identifier: GPL-2.0
#include "series/git.h"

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

Git Git::any(const fs::path& repository) {
  install::require({"backport"});
  if (!is_folder(repository))
    throw Error("{}: no such folder; name a clone on this machine", repository.string());
  Git git;
  git.tree_ = fs::canonical(repository);
  // A folder that merely lies in some repository is not one.
  const Output place = git.attempt({"rev-parse", "--show-prefix"});
  if (place.status != 0 || !trim(place.out).empty())
    throw Error("{} is not the top of a git repository", repository.string());
  return git;
}

Command Git::command(Strings arguments) const {
  arguments.insert(arguments.begin(), "git");
  return {arguments, variables_, tree_};
}

fs::path Git::internal(const std::string& name) const {
  return tree_ / run({"rev-parse", "--git-path", name});
}

std::string Git::output(const Strings& arguments, std::string_view input) const {
  return output_of(command(arguments), input);
}

std::string Git::run(const Strings& arguments, std::string_view input) const {
  return trim(output(arguments, input));
}

Output Git::attempt(const Strings& arguments, std::string_view input) const {
  return capture(command(arguments), input);
}

Git Git::with(const std::string& variable, const std::string& value) const {
  Git other = *this;
  other.variables_[variable] = value;
  return other;
}

Git Git::writing_to(const fs::path& folder, const std::vector<Git>& others) const {
  // The file, unlike the variable, takes a path with a colon in it.
  std::string alternates = internal("objects").string() + "\n";
  for (const Git& other : others) alternates += other.internal("objects").string() + "\n";
  put_file(folder / "info/alternates", alternates);
  return with("GIT_OBJECT_DIRECTORY", folder);
}

std::string Git::commit_of(const std::string& revision) const {
  const Output found =
      attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"});
  if (found.status != 0) throw Error("{} has no git revision \"{}\"", tree_.string(), revision);
  return trim(found.out);
}

std::string Git::field(const std::string& commit, const std::string& format) const {
  return run(
      {"rev-list", "-1", "--no-commit-header", "--date=raw", "--format=" + format, commit, "--"});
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
