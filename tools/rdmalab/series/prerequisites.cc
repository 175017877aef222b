// SPDX-License-Identifier: GPL-2.0
// Tries ever more of the commits before a conflicting one, and then drops all that it can.

#include "base/codec.h"
#include "series/pick.h"

namespace rdmalab {
namespace {

constexpr unsigned kMostTrials = 200;
constexpr size_t kMostCandidates = 128;
constexpr size_t kShownCandidates = 20;

class PrerequisiteSearch {
 public:
  PrerequisiteSearch(History& history, Merger& merger, std::string tree, std::string commit)
      : history_(history), merger_(merger), tree_(std::move(tree)), commit_(std::move(commit)) {}

  // Returns whether `found` suffices, and none of it can be dropped.
  bool run() {
    // A file that has been renamed conflicts under the tree's name for it.
    Strings files = merger_.merge(tree_, commit_).files;
    const Strings own = history_.files_of(commit_);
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

  // What the tree lacks of upstream's earlier work on the files that conflict.
  Strings candidates() {
    const Strings files(blocked_.begin(), blocked_.end());
    Strings all;
    for (const std::string& id : history_.unseen(
             {"--min-parents=1", "--max-parents=1", "--topo-order", commit_ + "^@"}, files)) {
      if (history_.carrier({id}, history_.patch_id(id), files).empty()) all.insert(all.begin(), id);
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
      const Merger::Merge& merge = merger_.merge(tree, id);
      blocked_.insert(merge.files.begin(), merge.files.end());
      if (!merge.places.empty() || merge.tree == tree) continue;
      tree = merge.tree;
      applied.push_back(id);
    }
    if (!merger_.merge(tree, commit_).places.empty()) return false;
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

  History& history_;
  Merger& merger_;
  const std::string tree_, commit_;
  std::set<std::string> blocked_;
  unsigned trials_ = 0;
};

}  // namespace

void find_prerequisites(History& history, Merger& merger, const std::string& tree, Pick& pick) {
  PrerequisiteSearch search(history, merger, tree, pick.upstream);
  pick.only_candidates = !search.run();
  for (const std::string& id : search.found)
    pick.prerequisites.push_back({id, printable(history.git().field(id, "%s")), pick.upstream});
}

}  // namespace rdmalab
