// SPDX-License-Identifier: GPL-2.0
#include "backport/history.h"

#include "backport/release.h"
#include "base/step.h"

namespace rdmalab {
namespace {

int64_t key_of(std::string_view id) {
  return parse_integer(id.substr(0, kShortestId), 16).value_or(-1);
}

Strings tips_of(const Git& upstream, const Git& tree, const Strings& wanted) {
  const std::string head = upstream.find_commit("HEAD"), own = tree.head();
  const bool is_own = fs::equivalent(upstream.internal("objects"), tree.internal("objects"));
  // A fetch leaves the branch behind the one that it follows.
  Strings tips = {head, upstream.find_commit("HEAD@{upstream}")};
  std::erase(tips, "");
  Strings beyond = wanted;
  for (const std::string& tip : tips) beyond.push_back("^" + tip);
  if (!head.empty() && head != own &&
      upstream.run({"rev-list", "-1", "--stdin"}, one_a_line(beyond)).empty())
    return tips;
  Strings all = lines(upstream.run({"rev-list", "--no-walk", "--branches", "--remotes", "--tags"}));
  if (is_own) {
    // The user's own branch is not upstream, and neither is a tag on it.
    const Strings merged =
        words(upstream.run({"for-each-ref", "--merged", own,
                            "--format=%(objectname) %(*objectname)", "refs/heads", "refs/tags"}));
    const Strings remote = lines(upstream.run({"rev-parse", "--remotes"}));
    std::erase_if(all,
                  [&](const auto& tip) { return contains(merged, tip) && !contains(remote, tip); });
  }
  append(all, wanted);
  return all.empty() ? Strings{own} : all;
}

}  // namespace

Strings Commit::ids() const {
  Strings all = claims();
  if (!id.empty()) all.push_back(id);
  return all;
}

void CommitIndex::add(const std::string& id, const Commit& commit) {
  const std::string& kept = id == commit.id ? commit.id : ids_.emplace_back(id);
  entries_.insert({key_of(id), {kept, &commit}});
}

Commits CommitIndex::find(const std::string& id) const {
  Commits found;
  for (auto [one, end] = entries_.equal_range(key_of(id)); one != end; ++one) {
    if (is_same_id(one->second.first, id)) found.push_back(one->second.second);
  }
  std::ranges::sort(found, {}, &Commit::age);
  return found;
}

History::History(const Draft& draft, const Strings& wanted) : History(draft) {
  std::string release;
  if (const std::optional<Git>& upstream = draft.upstream()) {
    upstream_tips_ = tips_of(*upstream, draft.tree(), wanted);
    for (const std::string& tag : release_of(draft.tree()).tags) {
      if (release.empty() && !upstream->find_commit("refs/tags/" + tag).empty()) release = tag;
    }
  }
  read(release);
  for (const Commit& commit : commits_) {
    if (commit.in_tree) note_reverts(commit);
  }
}

void History::read(const std::string& release) {
  enum : uint8_t { kBranch = 1, kUpstream = 2, kRelease = 4 };
  // What reaches each commit that is still to come.
  std::unordered_map<std::string, int> reached = {{tree_tips_[0], kBranch}};
  for (const std::string& tip : upstream_tips_) reached[tip] |= kUpstream;
  const std::string tagged =
      release.empty() ? "" : draft_.upstream().value().commit_of("refs/tags/" + release);
  if (!release.empty()) reached[tagged] |= kRelease | kUpstream;
  std::string tips;
  for (const auto& [tip, by] : reached) tips += tip + "\n";

  bool related = false;
  const Strings query = {"rev-list", "--topo-order", "--no-commit-header",
                         "--format=%H %P%n%s%n%n%b%x00", "--stdin"};
  draft_.git().stream(query, tips, [&](std::string_view entry) {
    if (entry.starts_with('\n')) entry.remove_prefix(1);
    const Strings ids = words(entry.substr(0, entry.find('\n')));
    const std::string_view message = entry.substr(entry.find('\n') + 1);
    const int by = reached.extract(ids.at(0)).mapped();
    for (size_t i = 1; i < ids.size(); ++i) reached[ids[i]] |= by;
    const bool is_merge = ids.size() > 2;
    const Commit& commit =
        commits_.emplace_back(Commit{.id = ids[0],
                                     .subject = std::string(message.substr(0, message.find('\n'))),
                                     .mentions = is_merge ? Mentions() : mentions_in(message),
                                     .age = std::ssize(commits_),
                                     .is_merge = is_merge,
                                     .on_branch = (by & kBranch) != 0,
                                     .in_tree = (by & (kBranch | kRelease)) != 0,
                                     .in_upstream = (by & kUpstream) != 0});
    related = related || (commit.on_branch && commit.in_upstream);
    by_id_.add(commit.id, commit);
    if (!is_merge) by_subject_.emplace(bare_subject(commit.subject), &commit);
    for (const std::string& id : commit.claims()) by_claim_.add(id, commit);
  });

  for (Commit& commit : commits_) {
    if (related) commit.in_tree = commit.on_branch;
    if (shared_ == nullptr && commit.in_tree && commit.in_upstream) shared_ = &commit;
  }
  if (related || release.empty()) return;
  progress("the tree has no history in common with upstream; by its Makefile, it has all of " +
           release);
  tree_tips_.push_back(tagged);
}

Commits History::titled(const std::string& subject) const {
  Commits found;
  for (auto [one, end] = by_subject_.equal_range(bare_subject(subject)); one != end; ++one)
    found.push_back(one->second);
  std::ranges::sort(found, {}, &Commit::age);
  return found;
}

void History::add_drafted(const std::string& id, const std::string& message) {
  note_reverts(drafted_.emplace_back(Commit{.id = id,
                                            .subject = message.substr(0, message.find('\n')),
                                            .mentions = mentions_in(message),
                                            .age = -std::ssize(drafted_) - 1}));
}

void History::note_reverts(const Commit& revert) {
  for (const Mention& mention : revert.mentions) {
    if (!mention.is_revert()) continue;
    Strings ids = {mention.id};
    for (const Commit* target : named(mention.id)) {
      // The tree may have reverted its own copy with the revert of another tree's.
      if (!target->in_tree) append(ids, target->claims());
      if (!target->is_merge) continue;
      const Strings kept = ids_of(revert.mentions, Mention::Kind::kRevertsTo);
      const bool is_known = !kept.empty() && named(kept[0]).size() == 1;
      append(ids, lines(draft_.git().run(
                      {"rev-list", target->id, "^" + (is_known ? kept[0] : target->id + "^")})));
    }
    for (const std::string& id : ids) {
      reverts_.add(id, revert);
      if (mention.kind == Mention::Kind::kReverts) sure_reverts_.add(id, revert);
    }
  }
  const size_t quote = revert.subject.find("Revert \"");
  if (quote == std::string::npos || !revert.subject.ends_with('"')) return;
  const std::string rest = revert.subject.substr(quote + 8);
  for (const Commit* target : titled(rest.substr(0, rest.size() - 1)))
    reverts_.add(target->id, revert);
}

bool History::is_reverted(const Commit& commit, Doubt doubt) const {
  for (const std::string& name : commit.ids()) {
    for (const Commit* revert : (doubt == Doubt::kHas ? sure_reverts_ : reverts_).find(name)) {
      if (revert == &commit) continue;
      // One that is older may still be on a branch beside it.
      if (revert->age > commit.age) {
        if (doubt == Doubt::kLacks && !draft_.git().is_ancestor(revert->id, commit.id)) return true;
      } else if (!is_reverted(*revert, doubt == Doubt::kHas ? Doubt::kLacks : Doubt::kHas)) {
        return true;
      }
    }
  }
  return false;
}

Commits History::carriers(const std::string& id, Doubt doubt) const {
  // A copy of a copy counts, as a vendor's of stable's.
  Commits copies = named(id);
  append(copies, claiming(id));
  for (size_t i = 0; i < copies.size(); ++i) {
    for (const Commit* copy : claiming(copies[i]->id)) {
      if (std::ranges::count(copies, copy) == 0) copies.push_back(copy);
    }
  }
  const auto reverts_a_copy = [&](const Commit& commit) {
    return std::ranges::any_of(copies, [&](const Commit* other) {
      return !is_same_id(commit.id, id) &&
             std::ranges::count(sure_reverts_.find(other->id), &commit) > 0;
    });
  };
  Commits found;
  for (const Commit* copy : copies) {
    if (copy->in_tree && !reverts_a_copy(*copy) && !is_reverted(*copy, doubt))
      found.push_back(copy);
  }
  return found;
}

}  // namespace rdmalab
