// SPDX-License-Identifier: GPL-2.0
// In doubt a tree has the cause of a bug, and lacks its fix. So the list may be too long, but not
// too short.

#include "backport/fixes.h"

#include "backport/carrier.h"
#include "backport/fix_graph.h"
#include "backport/merge.h"
#include "backport/scope.h"
#include "base/codec.h"
#include "base/step.h"

namespace rdmalab {
namespace {

class FixSearch {
 public:
  FixSearch(const History& history, const Vulns& vulns, const std::string& tip)
      : draft_(history.draft()),
        history_(history),
        vulns_(vulns),
        graph_(history, vulns),
        tip_(tip),
        tree_(draft_.tree_of(tip)) {
    if (history.shared() == nullptr) return;
    for (const std::string& file : draft_.files_between(history.shared()->id, tree_))
      own_work_.insert(file);
  }

  Lacking after(const Picks& picks) {
    std::vector<Commit> changes;
    for (const Pick& pick : picks) {
      if (pick.state == Pick::State::kDropped || pick.patch.reverse) continue;
      const std::string& own = pick.upstream.empty() ? pick.patch.commit : pick.upstream;
      const Commit& change = changes.emplace_back(Commit{own, "", mentions_in(pick.message())});
      for (const std::string& id : change.ids()) {
        for (const Commit* taken : history_.named(id)) seen_.insert(taken);
      }
    }
    for (const Commit& change : changes) go_on_from(change, false);
    return finish();
  }

  Lacking below(const Scope& scope) {
    names_ = scope.names;
    const auto is_in_scope = [&](const Commit* one) { return scope.commits.contains(one->id); };
    // Only a CVE's record tells the files of a fix that no clone has.
    for (const Cve& cve : vulns_.all()) {
      const auto is_named = [&](const std::string& id) { return !history_.named(id).empty(); };
      if (!cve.causes.empty() || std::ranges::any_of(cve.fixes, is_named) ||
          std::ranges::any_of(cve.copies, [&](const auto& copy) { return is_named(copy.second); }))
        continue;
      const Strings files = vulns_.files_of(cve);
      if (!files.empty() &&
          std::ranges::none_of(files, [&](const auto& file) { return scope.has(file); }))
        continue;
      for (const std::string& id : cve.fixes) queue(graph_.commit_named(id), "", false);
    }
    for (const auto& [fix, causes] : graph_.all()) {
      const bool touches = is_in_scope(fix);
      bool is_known = false;
      for (const std::string& cause : causes) {
        Commits versions = history_.named(cause);
        append(versions, history_.claiming(cause));
        if (versions.empty()) continue;
        is_known = true;
        if ((touches || std::ranges::any_of(versions, is_in_scope)) && !seen_.contains(fix) &&
            (has_cause(cause) || fits_rewritten(*fix, cause)))
          queue(*fix, cause, false);
      }
      if (touches && !is_known && !seen_.contains(fix) && has_files_of(*fix))
        queue(*fix, causes.empty() ? "" : causes[0], false);
    }
    return finish();
  }

 private:
  struct Step {
    const Commit* commit;
    std::string cause;
    bool is_prerequisite;
    bool follows_lacking;  // so the tree as it is now cannot tell whether it will need this one
  };

  void queue(const Commit& commit, const std::string& cause, bool is_prerequisite,
             bool follows_lacking = false) {
    if (!seen_.insert(&commit).second) return;
    const Commits known = history_.named(cause);
    steps_.push_back(
        {&commit, known.empty() ? cause : known[0]->id, is_prerequisite, follows_lacking});
  }

  void go_on_from(const Commit& commit, bool is_lacking) {
    for (const std::string& id : ids_of(commit.mentions, Mention::Kind::kNeeds))
      queue(graph_.commit_named(id), commit.id, true);
    const bool is_revert = !ids_of(commit.mentions, Mention::Kind::kReverts).empty();
    for (const std::string& id : commit.ids()) {
      for (const Commit* fix : graph_.fixes_of(id)) {
        const bool undoes = is_revert || std::ranges::count(graph_.reverts_of(id), fix) > 0;
        queue(*fix, id, false, is_lacking && undoes);
      }
    }
  }

  Lacking finish() {
    std::vector<Step> lacking;
    while (!steps_.empty()) {
      const std::vector<Step> steps = std::exchange(steps_, {});
      const std::set<std::string> untouched = untouched_among(steps);
      for (const Step& step : steps) {
        const Commit& commit = *step.commit;
        const bool is_lacking =
            !is_withdrawn(commit) && ((step.follows_lacking && !commit.in_tree) ||
                                      lacks(commit, untouched.contains(commit.id)));
        if (is_lacking) lacking.push_back(step);
        go_on_from(commit, is_lacking);
      }
    }
    std::ranges::stable_sort(lacking, std::greater(),
                             [](const Step& step) { return step.commit->age; });
    Lacking found;
    for (const Step& step : lacking) {
      const Commit &commit = *step.commit, *claimant = claimant_of(history_, commit);
      (step.is_prerequisite ? found.prerequisites : found.fixes)
          .push_back({commit.id, commit.subject, step.cause,
                      claimant == nullptr ? "" : claimant->id, vulns_.fixed_by(commit.ids())});
    }
    return found;
  }

  // Those of the shared history in whose files the tree has changed nothing since.
  std::set<std::string> untouched_among(const std::vector<Step>& steps) const {
    Strings shared;
    for (const Step& step : steps) {
      if (step.commit->in_tree && step.commit->in_upstream) shared.push_back(step.commit->id);
    }
    if (shared.empty()) return {};
    std::set<std::string> untouched(shared.begin(), shared.end());
    for (const auto& [id, files] : draft_.files_of_each(shared)) {
      if (touches_own_work(files)) untouched.erase(id);
    }
    return untouched;
  }

  // Upstream has reverted it, and the tree has followed.
  bool is_withdrawn(const Commit& fix) const {
    return std::ranges::any_of(graph_.reverts_of(fix.id), [&](const Commit* revert) {
      return !history_.carriers(revert->id).empty();
    });
  }

  bool lacks(const Commit& fix, bool is_untouched) const {
    if (history_.named(fix.id).empty()) return claimant_of(history_, fix) == nullptr;
    if (fix.is_merge) return !fix.in_tree;
    // Upstream itself has since rewritten many a fix so that it would apply again. So one in the
    // shared history is lacking only if the tree's own commits have taken it out.
    if (fix.in_tree && fix.in_upstream && !history_.is_reverted(fix, History::Doubt::kLacks)) {
      if (is_untouched) return false;
      const Traces::Share now = draft_.traces(fix.id, tree_).all;
      if (now.lines > 0 && (now.found == now.lines ||
                            now.found >= draft_.traces(fix.id, history_.shared()->id).all.found))
        return false;
    }
    const Merge merge = merge_commit(draft_, tree_, fix.id);
    if (!merge.conflicts()) return merge.tree != tree_;
    return explain_conflict(history_, fix, tip_) == nullptr;
  }

  bool has_cause(const std::string& id) {
    const auto [known, is_new] = causes_.try_emplace(id);
    if (!is_new) return known->second;
    const auto is_carried = [&](const std::string& one) {
      return !history_.carriers(one, History::Doubt::kHas).empty();
    };
    return known->second =
               is_carried(id) || std::ranges::any_of(history_.named(id), [&](const Commit* cause) {
                 return std::ranges::any_of(cause->claims(), is_carried) || shows(*cause);
               });
  }

  // For a cause that came without its id: by a plain pick, or with a whole release in one commit.
  bool shows(const Commit& cause) const {
    if (cause.is_merge) return history_.shared() == nullptr;
    if (std::ranges::any_of(history_.titled(cause.subject), [&](const Commit* one) {
          return one->in_tree && !one->in_upstream &&
                 !history_.is_reverted(*one, History::Doubt::kHas);
        }))
      return true;
    const Traces::Share traces = draft_.traces(cause.id, tree_, names_).telling;
    if (traces.found > 0 && traces.found * 3 >= traces.lines) return true;
    if (traces.lines > 0 && history_.shared() != nullptr) return false;
    // With no history to go by, its lines may all have been rewritten since.
    const Merge merge = merge_commit(draft_, tree_, cause.id);
    return merge.conflicts() ? history_.shared() == nullptr : merge.tree == tree_;
  }

  // The tree's own commits have changed the cause's very lines, and its fix applies.
  bool fits_rewritten(const Commit& fix, const std::string& id) const {
    return std::ranges::any_of(history_.named(id), [&](const Commit* cause) {
      if (cause->in_tree || cause->is_merge || !fix.in_upstream ||
          !touches_own_work(draft_.files_of(cause->id)))
        return false;
      const Merge merge = merge_commit(draft_, tree_, fix.id);
      return !merge.conflicts() && merge.tree != tree_ &&
             merge_commit(draft_, tree_, cause->id).conflicts();
    });
  }

  bool touches_own_work(const Strings& files) const {
    return std::ranges::any_of(files, [&](const auto& file) { return own_work_.contains(file); });
  }

  bool has_files_of(const Commit& fix) const {
    if (fix.in_tree) return true;
    Strings query = {"ls-tree", tree_, "--"};
    for (const std::string& file : draft_.files_of(fix.id)) {
      query.push_back(file);
      for (auto [other, end] = names_.equal_range(file); other != end; ++other)
        query.push_back(other->second);
    }
    return !draft_.git().run(query).empty();
  }

  const Draft& draft_;
  const History& history_;
  const Vulns& vulns_;
  FixGraph graph_;
  const std::string tip_, tree_;
  std::multimap<std::string, std::string> names_;
  std::set<std::string> own_work_;  // the files that differ from the newest shared commit's
  std::set<const Commit*> seen_;
  std::vector<Step> steps_;
  std::map<std::string, bool> causes_;
};

// A commit of the vendor's that passed for upstream's would hide the fixes that it undid.
void check_upstream_is_clear(const History& history) {
  const Git& tree = history.draft().tree();
  if (!fs::equivalent(history.draft().upstream().value().internal("HEAD"), tree.internal("HEAD")))
    return;
  const auto own_commits = [&](const Strings& tips) {
    std::string others;
    for (const std::string& tip : tips) others += "^" + tip + "\n";
    return tree.run({"rev-list", "--count", "HEAD", "--stdin"}, others);
  };
  const std::string fewest = own_commits(history.upstream_tips());
  Strings branches = lines(tree.run({"for-each-ref", "--format=%(refname)", "refs/remotes"}));
  append(
      branches,
      lines(tree.run({"for-each-ref", "--format=%(refname)", "--no-merged=HEAD", "refs/heads"})));
  for (const std::string& branch : branches) {
    if (own_commits({branch}) == fewest) continue;
    throw Error(
        "--upstream is the tree itself, and {} has fewer of its commits than another branch or "
        "tag, so it is not clear which are upstream's; run \"git worktree add --detach "
        "--no-checkout DIR BRANCH\" with upstream's branch, and pass --upstream DIR",
        printable(branch));
  }
}

}  // namespace

Lacking later_fixes(const History& history, const Vulns& vulns, const Picks& picks,
                    const std::string& tip) {
  return FixSearch(history, vulns, tip).after(picks);
}

Lacking missing_fixes(const Draft& draft, const Vulns& vulns, const Strings& paths) {
  draft.check_deep();
  draft.check_whole();
  const History history(draft, {});
  check_upstream_is_clear(history);
  if (history.shared() == nullptr) {
    progress(
        "the tree has no history in common with upstream, and upstream has no tag of its release; "
        "so any cause that conflicts counts as there, and the list may be long");
  }
  return FixSearch(history, vulns, history.tree_tips()[0]).below(scope_of(history, paths));
}

}  // namespace rdmalab
