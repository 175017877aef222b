// SPDX-License-Identifier: GPL-2.0
// Tries ever more of the commits before a conflicting one, and then drops all that it can.

#include "backport/prerequisites.h"

#include "backport/carrier.h"
#include "backport/merge.h"

namespace rdmalab {
namespace {

constexpr unsigned kMostTrials = 200;
constexpr size_t kMostCandidates = 128;
constexpr size_t kShownCandidates = 20;

class PrerequisiteSearch {
 public:
  PrerequisiteSearch(const History& history, std::string tree, std::string commit)
      : draft_(history.draft()),
        history_(history),
        tree_(std::move(tree)),
        commit_(std::move(commit)) {}

  // Returns whether `found` suffices, and none of it can be dropped.
  bool run() {
    if (!merged(tree_, commit_).conflicts()) return true;
    // A file that has been renamed conflicts under the tree's name for it.
    Strings files = merged(tree_, commit_).files;
    const Strings own = draft_.files_of(commit_);
    if (std::ranges::any_of(files, [&](const auto& file) { return !contains(own, file); }))
      append(files, own);
    blocked_ = {files.begin(), files.end()};
    for (size_t known = 0; blocked_.size() > known && trials_ < kMostTrials;) {
      known = blocked_.size();
      const Strings all = candidates();
      if (found.empty()) found = newest(all, kShownCandidates);
      for (size_t count = 1; count < 2 * all.size(); count *= 2) {
        if (suffice(newest(all, count))) return drop_needless();
      }
    }
    return false;
  }

  Strings found;  // oldest first

 private:
  static Strings newest(const Strings& all, size_t count) {
    return {all.end() - static_cast<long>(std::min(count, all.size())), all.end()};
  }

  const Merge& merged(const std::string& tree, const std::string& commit) {
    const auto [known, is_new] = merged_.try_emplace({tree, commit});
    if (is_new) known->second = merge_commit(draft_, tree, commit);
    return known->second;
  }

  bool has(const Commit& commit) {
    const Merge& merge = merged(tree_, commit.id);
    if (!merge.conflicts()) return merge.tree == tree_;
    return explain_conflict(history_, commit, history_.tree_tips()[0]) != nullptr;
  }

  // What the tree lacks of upstream's earlier work on the files that conflict.
  Strings candidates() {
    Strings query = {commit_ + "^@"};
    for (const std::string& tip : history_.tree_tips()) query.push_back("^" + tip);
    query = with_paths(query, {blocked_.begin(), blocked_.end()});
    Strings all;
    for (const std::string& id : lines(draft_.git().run(
             {"rev-list", "--min-parents=1", "--max-parents=1", "--topo-order", "--stdin"},
             one_a_line(query)))) {
      if (!has(*history_.named(id).at(0))) all.insert(all.begin(), id);
      if (all.size() == kMostCandidates) break;
    }
    return all;
  }

  // Those of `commits` that conflict themselves are left out.
  bool suffice(const Strings& commits) {
    ++trials_;
    std::string tree = tree_;
    Strings applied;
    for (const std::string& id : commits) {
      const Merge& merge = merged(tree, id);
      blocked_.insert(merge.files.begin(), merge.files.end());
      if (merge.conflicts() || merge.tree == tree) continue;
      tree = merge.tree;
      applied.push_back(id);
    }
    if (merged(tree, commit_).conflicts()) return false;
    found = applied;
    return true;
  }

  bool drop_needless() {
    for (size_t some = std::max<size_t>(found.size() / 2, 1);;
         some = std::max<size_t>(some / 2, 1)) {
      const size_t before = found.size();
      for (size_t first = 0; first < found.size();) {
        if (trials_ >= kMostTrials) return false;
        Strings rest = found;
        rest.erase(rest.begin() + static_cast<long>(first),
                   rest.begin() + static_cast<long>(std::min(first + some, rest.size())));
        if (!suffice(rest)) first += some;
      }
      if (some == 1 && found.size() == before) return true;
    }
  }

  const Draft& draft_;
  const History& history_;
  std::map<std::pair<std::string, std::string>, Merge> merged_;
  const std::string tree_, commit_;
  std::set<std::string> blocked_;
  unsigned trials_ = 0;
};

}  // namespace

void find_prerequisites(const History& history, const std::string& tree, Pick& pick) {
  PrerequisiteSearch search(history, tree, pick.upstream);
  pick.only_candidates = !search.run();
  for (const std::string& id : search.found)
    pick.prerequisites.push_back({id, history.named(id).at(0)->subject, pick.upstream});
}

}  // namespace rdmalab
