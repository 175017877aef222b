// SPDX-License-Identifier: GPL-2.0
// Upstream's commits that name another in a Fixes: line, or revert it.

#include "base/codec.h"
#include "base/pattern.h"
#include "series/history.h"

namespace rdmalab {
namespace {

// The one of `ids` that `abbreviation` stands for, or nothing.
std::string expand(const std::set<std::string>& ids, const std::string& abbreviation) {
  const auto found = ids.lower_bound(abbreviation);
  return found != ids.end() && found->starts_with(abbreviation) ? *found : "";
}

}  // namespace

// Upstream is its HEAD, unless it is rather a branch beside the user's own.
Strings History::upstream_tips(const Strings& commits) const {
  const Git& upstream = upstream_.value();
  const std::string head = trim(upstream.attempt({"rev-parse", "--verify", "-q", "HEAD"}).out);
  const auto is_in_head = [&](const std::string& commit) {
    return upstream.attempt({"merge-base", "--is-ancestor", commit, head}).status == 0;
  };
  if (!head.empty() && head != heads_[0] && std::ranges::all_of(commits, is_in_head)) return {head};
  Strings tips = lines(upstream.run({"rev-parse", "--branches", "--remotes"}));
  append(tips, commits);
  return tips;
}

std::vector<History::Fix> History::unseen_fixes(const Strings& tips) const {
  static const Pattern kTarget(
      R"(^[[:space:]]*(Fixes: *(commit )?|This reverts commit )([0-9a-f]{7,40}))");
  Strings query = {"--no-merges",
                   "--topo-order",
                   "--reverse",
                   "-E",
                   "-i",
                   "--grep=^\\s*(Fixes:|This reverts commit)",
                   "--no-commit-header",
                   "--format=%H%n%s%n%n%b%x00"};
  append(query, tips);
  std::vector<Fix> fixes;
  std::map<std::string, Strings> originals;
  for (const std::string& entry : unseen(query)) {
    const Strings line = lines(trim(entry));
    if (line.size() < 2) continue;
    Fix& fix = fixes.emplace_back(Fix{{line[0], printable(line[1])}, {}});
    for (const std::string& text : line) {
      if (const Strings found = kTarget.find(text); !found.empty()) fix.targets.push_back(found[3]);
    }
    originals[line[0]] = upstream_ids(entry);
  }
  // A stable branch has copies of the same fixes.
  std::erase_if(fixes, [&](const Fix& fix) {
    return std::ranges::any_of(originals[fix.commit.id],
                               [&](const std::string& id) { return originals.contains(id); });
  });
  return fixes;
}

bool History::has_content(const std::string& commit) {
  const Git index = git_.with("GIT_INDEX_FILE", scratch_.path() / "head-index");
  if (!fs::exists(scratch_.path() / "head-index")) index.run({"read-tree", heads_[0]});
  return index
             .attempt({"apply", "--cached", "--reverse", "--check"},
                      git_.output({"diff-tree", "-p", "--binary", "--root", commit}))
             .status == 0;
}

Commits History::follow(const std::vector<Fix>& fixes, std::set<std::string> wanted) {
  Commits missing;
  for (const Fix& fix : fixes) {
    for (const std::string& target : fix.targets) {
      const std::string cause = expand(wanted, target);
      if (cause.empty() || !wanted.insert(fix.commit.id).second) continue;
      if (carrier(fix.commit.id).empty() && !has_content(fix.commit.id))
        missing.push_back({fix.commit.id, fix.commit.subject, cause});
    }
  }
  return missing;
}

Commits History::later_fixes(const Strings& commits) {
  if (!upstream_ || commits.empty()) return {};
  std::set<std::string> wanted(commits.begin(), commits.end());
  for (const std::string& commit : commits) {
    for (const std::string& id : upstream_ids(git_.field(commit, "%B"))) wanted.insert(id);
  }
  return follow(unseen_fixes(upstream_tips(commits)), wanted);
}

Commits History::missing_fixes(const Strings& paths) {
  const Strings tips = upstream_tips({});
  std::set<std::string> below;
  for (const std::string& path : paths) {
    Strings query = {"rev-list", "--no-merges", "--full-history"};
    append(query, tips);
    append(query, {"--", path});
    const Strings commits = lines(git_.output(query));
    if (commits.empty()) throw Error("no commit of upstream touches {}", path);
    below.insert(commits.begin(), commits.end());
  }
  read_patch_ids(paths);
  const Strings list = unseen(tips);
  const std::set<std::string> lacked(list.begin(), list.end());

  const std::vector<Fix> fixes = unseen_fixes(tips);
  std::set<std::string> had;
  read_messages();
  for (const Fix& fix : fixes) {
    for (const std::string& target : fix.targets) {
      const std::string id = expand(below, target);
      if (id.empty() || had.contains(id)) continue;
      // With files that the ids above do not cover, it would walk the history again.
      if (!lacked.contains(id)
              ? !is_reverted(id, id)
              : !carrier({id}, patch_id(id), {}).empty() || (!related_ && has_content(id)))
        had.insert(id);
    }
  }
  return follow(fixes, had);
}

}  // namespace rdmalab
