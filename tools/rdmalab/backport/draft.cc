// SPDX-License-Identifier: GPL-2.0
#include "backport/draft.h"

#include <unordered_map>

namespace rdmalab {
namespace {

Strings shallow_commits(const Git& git) {
  const fs::path file = git.internal("shallow");
  return fs::exists(file) ? lines(read_file(file)) : Strings();
}

}  // namespace

Draft::Draft(const Git& tree, const fs::path& upstream)
    : tree_(tree),
      upstream_(upstream.empty() ? std::nullopt : std::optional(Git::any(upstream))),
      git_(Git::plain(fs::absolute(scratch_.path()), repositories())),
      as_user_(tree.with("GIT_OBJECT_DIRECTORY", objects())
                   .with("GIT_INDEX_FILE", git_.tree() / "user-index")) {
  for (const std::string who : {"GIT_AUTHOR", "GIT_COMMITTER"})
    git_ = git_.with(who + "_NAME", "rdmalab").with(who + "_EMAIL", "rdmalab");
  // Where one clone's history is cut off, the other's may go on.
  const std::vector<Git> both = repositories();
  Strings ends;
  for (const Git& one : both) {
    for (const std::string& end : shallow_commits(one)) {
      const auto goes_on = [&](const Git& other) {
        return !contains(shallow_commits(other), end) && !other.find_commit(end).empty();
      };
      if (std::ranges::any_of(both, goes_on)) continue;
      ends.push_back(end);
      if (contains(one.run({"cat-file", "commit", end}), "\nparent ")) shallow_.insert(one.tree());
    }
  }
  if (!ends.empty()) write_file(git_.tree() / "shallow", one_a_line(ends));
}

std::vector<Git> Draft::repositories() const {
  return upstream_ ? std::vector{tree_, *upstream_} : std::vector{tree_};
}

void Draft::check_deep() const {
  for (const fs::path& clone : shallow_) {
    throw Error(
        "{} is a shallow clone, which could hide a fix; run \"git fetch --unshallow\" there",
        clone.string());
  }
}

void Draft::check_whole() const {
  for (const Git& git : repositories()) {
    const Strings promisors =
        words(git.attempt({"config", "--get-regexp", "^remote\\..*\\.promisor$"}).out);
    if (promisors.empty() ||
        !contains(git.output({"rev-list", "--all", "--objects", "--quiet", "--missing=print"}),
                  "?"))
      continue;
    const std::string remote = promisors[0].substr(7, promisors[0].rfind('.') - 7);
    throw Error(
        "{0} is a partial clone, and rdmalab downloads nothing; run \"git config --unset "
        "remote.{1}.partialclonefilter; git fetch --refetch {1}\" there",
        git.tree().string(), remote);
  }
}

std::string Draft::tree_of(const std::string& commit) const {
  return git_.run({"rev-parse", commit + "^{tree}"});
}

std::string Draft::wrap(const std::string& tree, const std::string& parent) const {
  Strings make = {"commit-tree", "-m", "draft", tree + "^{tree}"};
  if (!parent.empty()) append(make, {"-p", parent});
  return git_.run(make);
}

Strings Draft::files_between(const std::string& from, const std::string& to) const {
  return git_.list({"diff-tree", "-r", "-z", "--name-only", from, to});
}

std::string Draft::blend(const std::string& tree, const std::string& other,
                         const Strings& files) const {
  // Each change is ":MODE MODE ID ID STATUS", and then its path.
  const Strings changes = git_.list({"diff-tree", "-r", "-z", tree, other});
  Strings entries;
  for (size_t i = 0; i + 1 < changes.size(); i += 2) {
    const Strings field = words(changes[i]);
    if (contains(files, changes[i + 1]))
      entries.push_back(fmt::format("{} {}\t{}", field.at(1), field.at(3), changes[i + 1]));
  }
  git_.run({"read-tree", tree});
  git_.run({"update-index", "-z", "--index-info"}, with_nuls(entries));
  return git_.run({"write-tree"});
}

std::map<std::string, Strings> Draft::files_of_each(const Strings& commits) const {
  const Strings parts =
      git_.list({"diff-tree", "--stdin", "--root", "-r", "-z"}, one_a_line(commits));
  std::map<std::string, Strings> files;
  for (size_t i = 0, commit = 0; i < parts.size(); ++i) {
    if (parts[i].starts_with(':'))
      files[parts[commit]].push_back(parts.at(++i));
    else
      commit = i;
  }
  return files;
}

std::map<std::string, std::string> Draft::patch_ids(const Strings& commits,
                                                    const Strings& diff_options) const {
  Strings diff = {"diff-tree", "--stdin", "--root", "-p", "--full-index"};
  append(diff, diff_options);
  std::map<std::string, std::string> ids;
  for (const std::string& line :
       lines(git_.output({"patch-id", "--stable"}, git_.output(diff, one_a_line(commits)))))
    ids[words(line).at(1)] = words(line).at(0);
  return ids;
}

// A line counts by how often the commit's files have it, so that one which has only moved from file
// to file shows nothing.
Traces Draft::traces(const std::string& commit, const std::string& tree,
                     const std::multimap<std::string, std::string>& names) const {
  struct Count {
    int before = 0, after = 0, now = 0;
  };
  std::unordered_map<std::string, Count> counts;
  std::set<std::string> files;
  bool in_hunk = false;
  for (const std::string& line :
       lines(git_.output({"diff-tree", "--root", "-p", "-U9999999", "--no-prefix", commit}))) {
    in_hunk = line.starts_with("@@") || (in_hunk && !line.starts_with("diff "));
    if (!in_hunk && (line.starts_with("--- ") || line.starts_with("+++ ")))
      files.insert(trim(line.substr(4)));
    if (!in_hunk || line.starts_with("@@") || line.starts_with('\\')) continue;
    Count& count = counts[trim(line.substr(1))];
    count.before += line[0] != '+' ? 1 : 0;
    count.after += line[0] != '-' ? 1 : 0;
  }
  for (Strings rest(files.begin(), files.end()); !rest.empty();) {
    const auto [first, last] = names.equal_range(rest.back());
    rest.pop_back();
    for (auto other = first; other != last; ++other) {
      if (files.insert(other->second).second) rest.push_back(other->second);
    }
  }
  std::string wanted;
  for (const std::string& file : files) wanted += fmt::format("{}:{}\n", tree, file);
  bool has_files = false;
  for (const std::string& line : lines(git_.output({"cat-file", "--batch=:"}, wanted))) {
    has_files = has_files || line == ":";
    if (const auto known = counts.find(trim(line)); known != counts.end()) ++known->second.now;
  }

  Traces::Share all, fresh, removed, repeated;
  for (const auto& [line, count] : counts) {
    if (line.empty() || count.before == count.after) continue;
    Traces::Share& kind = count.before == 0 ? fresh : count.after == 0 ? removed : repeated;
    const bool shows = count.before == 0            ? count.now > 0
                       : count.before < count.after ? count.now >= count.after
                                                    : count.now <= count.after;
    for (Traces::Share* share : {&all, &kind}) {
      ++share->lines;
      share->found += has_files && shows ? 1 : 0;
    }
  }
  return {all, fresh.lines > 0 ? fresh : removed.lines > 0 ? removed : repeated};
}

}  // namespace rdmalab
