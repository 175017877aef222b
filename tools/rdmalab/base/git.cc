// SPDX-License-Identifier: GPL-2.0
#include "base/git.h"

#include <fcntl.h>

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

Git Git::outside(const fs::path& folder) {
  Git git;
  git.tree_ = folder;
  append(git.settings_, {"core.attributesFile=/dev/null", "core.quotePath=false"});
  git.variables_.insert({{"GIT_DIR", "none"},
                         {"GIT_CONFIG_GLOBAL", "/dev/null"},
                         {"GIT_CONFIG_NOSYSTEM", "1"},
                         {"GIT_CONFIG_COUNT", "0"},
                         {"GIT_CONFIG_PARAMETERS", ""},
                         {"GIT_ATTR_NOSYSTEM", "1"},
                         {"LC_ALL", "C"}});
  return git;
}

Git Git::plain(const fs::path& folder, const std::vector<Git>& others) {
  Git git = outside(folder).with("GIT_DIR", folder);
  put_file(folder / "info/attributes", "* -text -ident -filter -working-tree-encoding !diff\n");
  git.run({"init", "--quiet", "--bare", "--template=",
           "--object-format=" + others.at(0).run({"rev-parse", "--show-object-format"})});
  // The file, unlike the variable, takes a path with a colon in it.
  std::string alternates;
  for (const Git& other : others) alternates += other.internal("objects").string() + "\n";
  put_file(folder / "objects/info/alternates", alternates);
  return git;
}

Command Git::command(const Strings& arguments) const {
  // A hook or an alias has these set for its own repository.
  static const Strings kInherited = words(
      "GIT_DIR GIT_COMMON_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_NAMESPACE "
      "GIT_DIFF_OPTS GIT_EXTERNAL_DIFF GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS "
      "GIT_ICASE_PATHSPECS");
  Command git{.argv = {"git"}, .env = variables_, .cwd = tree_, .unset = kInherited};
  for (const std::string& setting : settings_) append(git.argv, {"-c", setting});
  append(git.argv, arguments);
  return git;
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

Strings Git::list(const Strings& arguments, std::string_view input) const {
  return split(output(arguments, input), '\0');
}

void Git::stream(const Strings& arguments, std::string_view input,
                 const std::function<void(std::string_view)>& take) const {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "pipe");
  const Fd reader(ends[0]), in = memory_file(input), err = memory_file();
  Fd writer(ends[1]);
  Command git = command(arguments);
  git.env["GIT_FLUSH"] = "0";
  git.in = in.get();
  git.out = writer.get();
  git.err = err.get();
  Process process(git);
  writer.reset();
  for (std::string rest, more; !(more = read_some(reader.get())).empty();) {
    rest += more;
    size_t start = 0;
    for (size_t end = 0; (end = rest.find('\0', start)) != std::string::npos; start = end + 1)
      take(std::string_view(rest).substr(start, end - start));
    rest.erase(0, start);
  }
  if (process.wait() != 0) throw Error("git failed: {}", trim(read_from_start(err)));
}

Git Git::with(const std::string& variable, const std::string& value) const {
  Git other = *this;
  other.variables_[variable] = value;
  return other;
}

std::string Git::branch() const {
  const Output name = attempt({"symbolic-ref", "--quiet", "HEAD"});
  return name.status == 0 ? trim(name.out) : "HEAD";
}

std::string Git::find_commit(const std::string& revision) const {
  return trim(
      attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"})
          .out);
}

bool Git::is_ancestor(const std::string& commit, const std::string& of) const {
  return attempt({"merge-base", "--is-ancestor", commit, of}).status == 0;
}

std::string Git::commit_of(const std::string& revision) const {
  std::string commit = find_commit(revision);
  if (commit.empty()) throw Error("{} has no git revision \"{}\"", tree_.string(), revision);
  return commit;
}

std::string Git::field(const std::string& commit, const std::string& format) const {
  return run(
      {"rev-list", "-1", "--no-commit-header", "--date=raw", "--format=" + format, commit, "--"});
}

Strings Git::unmerged_files() const {
  return files_of_stages(list({"ls-files", "--unmerged", "-z"}));
}

std::string Git::committer() const {
  const Output identity = attempt({"var", "GIT_COMMITTER_IDENT"});
  if (identity.status != 0)
    throw Error("git does not know who you are; set user.name and user.email with \"git config\"");
  return identity.out.substr(0, identity.out.find('>') + 1);
}

std::string one_a_line(const Strings& parts) {
  return parts.empty() ? "" : join(parts, "\n") + "\n";
}

std::string with_nuls(const Strings& parts) {
  std::string all;
  for (const std::string& part : parts) all += part + '\0';
  return all;
}

Strings with_paths(Strings arguments, const Strings& paths) {
  arguments.emplace_back("--");
  append(arguments, paths);
  return arguments;
}

Strings files_of_stages(const Strings& stages) {
  Strings files;
  for (const std::string& stage : stages) {
    const std::string file = stage.substr(stage.find('\t') + 1);
    if (!contains(files, file)) files.push_back(file);
  }
  return files;
}

}  // namespace rdmalab
