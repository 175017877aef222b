// SPDX-License-Identifier: GPL-2.0
#include "backport/scope.h"

namespace rdmalab {
namespace {

// Returns the commits that add or remove a file there, and so may rename one.
Strings add_commits(const Draft& draft, const Strings& tips, const Strings& paths,
                    std::set<std::string>& commits) {
  const Strings parts = draft.git().list({"log", "--stdin", "--full-history", "--no-merges",
                                          "--no-renames", "--raw", "-z", "--format=%H"},
                                         one_a_line(with_paths(tips, paths)));
  std::set<std::string> moving;
  for (size_t i = 0, commit = 0; i < parts.size(); ++i) {
    if (!trim(parts[i]).starts_with(':')) {
      commits.insert(parts[commit = i]);
    } else if (const char status = parts[i++].back(); status == 'A' || status == 'D') {
      moving.insert(parts[commit]);
    }
  }
  return {moving.begin(), moving.end()};
}

// git log --follow takes only one file, and only goes back in time.
Scope follow_renames(const Draft& draft, const Strings& tips, const std::string& top) {
  Scope scope{.tops = {top}};
  for (Strings fresh = {top}; !fresh.empty();) {
    const Strings moving = add_commits(draft, tips, std::exchange(fresh, {}), scope.commits);
    // Each rename is its status, and then two paths.
    const Strings parts = draft.git().list({"diff-tree", "--stdin", "--no-commit-id", "-r", "-z",
                                            "-M", "-l0", "--diff-filter=R", "--name-status"},
                                           one_a_line(moving));
    for (size_t i = 0; i + 2 < parts.size(); i += 3) {
      const std::string &from = parts[i + 1], &to = parts[i + 2];
      if (!scope.has(from) && !scope.has(to)) continue;
      if (!scope.has(from) || !scope.has(to)) fresh.push_back(scope.has(from) ? to : from);
      scope.names.insert({{from, to}, {to, from}});
    }
  }
  return scope;
}

}  // namespace

bool Scope::has(const std::string& file) const {
  return names.contains(file) || std::ranges::any_of(tops, [&](const std::string& top) {
           return top == "." || is_within(file, top);
         });
}

Scope scope_of(const History& history, const Strings& paths) {
  Strings tips = history.upstream_tips();
  append(tips, history.tree_tips());
  const fs::path& tree = history.draft().tree().tree();
  Scope all;
  for (const std::string& path : paths) {
    const fs::path below =
        (tree / path / "").lexically_normal().parent_path().lexically_relative(tree);
    if (path.empty() || contains(path, "\n") || *below.begin() == "..")
      throw Error("\"{}\" is not a path in {}", path, tree.string());
    Scope scope = follow_renames(history.draft(), tips, below);
    if (std::ranges::none_of(scope.commits, [&](const std::string& id) {
          return history.named(id).at(0)->in_upstream;
        }))
      throw Error("no commit of upstream touches {}", path);
    all.commits.merge(scope.commits);
    all.names.merge(scope.names);
    all.tops.push_back(below);
  }
  return all;
}

}  // namespace rdmalab
