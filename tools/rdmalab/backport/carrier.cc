// SPDX-License-Identifier: GPL-2.0
#include "backport/carrier.h"

#include "backport/merge.h"

namespace rdmalab {
namespace {

// They name the functions, and a patch id leaves them out.
Strings hunk_headings(const std::string& diff) {
  Strings headings;
  for (const std::string& line : lines(diff)) {
    if (line.starts_with("@@ -"))
      headings.push_back(line.substr(std::min(line.find(" @@"), line.size())));
  }
  return headings;
}

// The tree's commits with the change's subject and diff, as a plain pick or git am makes them.
Commits twins(const History& history, const Commit& change) {
  Commits same = history.titled(change.subject);
  // Upstream itself may make one change twice.
  std::erase_if(same, [&](const Commit* one) {
    return !one->in_tree || (one->in_upstream && change.patch == nullptr);
  });
  if (same.empty()) return {};
  const Draft& draft = history.draft();
  const auto diff_of = [&](const std::string& id) {
    return draft.git().output({"diff-tree", "--root", "-p", "-M", id});
  };
  const auto id_of = [&](const std::string& id) { return draft.patch_ids({id}, {"-M"})[id]; };
  const std::string patch_id = change.patch != nullptr ? change.patch->id() : id_of(change.id);
  const Strings headings =
      hunk_headings(change.patch != nullptr ? change.patch->diff() : diff_of(change.id));
  std::erase_if(same, [&](const Commit* one) {
    if (id_of(one->id) != patch_id || history.is_reverted(*one, History::Doubt::kLacks))
      return true;
    const std::string diff = diff_of(one->id);
    return !std::ranges::all_of(headings,
                                [&](const auto& heading) { return contains(diff, heading); });
  });
  return same;
}

bool is_undone(const History& history, const Commit& copy, const std::string& tip) {
  const Draft& draft = history.draft();
  const Traces now = draft.traces(copy.id, tip);
  // An earlier pick of this run has taken out some of it.
  const std::string& head = history.tree_tips()[0];
  if (tip != head && now.all.found < draft.traces(copy.id, head).all.found) return true;
  if (now.telling.found > 0) return false;
  const Strings files = draft.files_of(copy.id);
  // A rebuild of RHEL has empty commits that only claim. Their code comes with a later one.
  if (files.empty()) return false;

  // What upstream made of its own commit is no revert of the tree's.
  const std::string since = copy.in_upstream ? history.shared()->id : copy.id;
  const std::string walk = one_a_line(with_paths({tip, "^" + since}, files));
  Strings later = lines(draft.git().run({"rev-list", "--no-merges", "--stdin"}, walk));
  if (later.empty() || draft.git().field(copy.id, "%P").empty()) return false;
  const std::string inverse = later.emplace_back(draft.wrap(copy.id + "^", copy.id));
  // Without context, which may have changed in between, and without the other files of a revert.
  auto patch_ids = draft.patch_ids(later, with_paths({"-U0"}, files));
  const std::string undoing = std::exchange(patch_ids[inverse], "");
  return std::ranges::any_of(patch_ids, [&](const auto& one) { return one.second == undoing; });
}

// Two backports of one commit may be two parts of it.
bool is_another_part(const Draft& draft, const Commit& copy, const Commit& change) {
  if (bare_subject(copy.subject) == bare_subject(change.subject)) return false;
  const Strings files = change.patch != nullptr ? change.patch->paths() : draft.files_of(change.id);
  return std::ranges::none_of(draft.files_of(copy.id),
                              [&](const auto& file) { return contains(files, file); });
}

Commits claimants(const History& history, const Commit& change) {
  Commits found = history.carriers(change.id);
  // One that claims several may be all of them in one.
  Commits through_claims;
  for (const std::string& id : change.claims()) {
    Commits carriers = history.carriers(id);
    std::erase_if(carriers, [&](const Commit* one) {
      return !is_same_id(one->id, id) && is_another_part(history.draft(), *one, change);
    });
    if (carriers.empty()) return found;
    append(through_claims, carriers);
  }
  append(found, through_claims);
  return found;
}

}  // namespace

Commit identity_of(const Draft& draft, const Pick& pick) {
  const UserPatch& patch = pick.patch;
  if (patch.reverse) return {};
  if (pick.source == Pick::Source::kCommit) return {pick.upstream, patch.subject, pick.mentions()};
  const bool is_edited = !patch.commit.empty() && !draft.git().find_commit(patch.commit).empty() &&
                         draft.patch_ids({patch.commit}, {"-M"})[patch.commit] != patch.id();
  return {is_edited ? "" : patch.commit, patch.title(), pick.mentions(), &patch};
}

const Commit* claimant_of(const History& history, const Commit& change) {
  const Commits all = claimants(history, change);
  return all.empty() ? nullptr : all[0];
}

const Commit* explain_conflict(const History& history, const Commit& change,
                               const std::string& tip) {
  for (const auto kind : {claimants, twins}) {
    for (const Commit* copy : kind(history, change)) {
      if (!is_undone(history, *copy, tip)) return copy;
    }
  }
  return nullptr;
}

const Commit* earlier_application(const History& history, const Commit& change,
                                  const std::string& tip) {
  for (const Commit* twin : twins(history, change)) {
    if (merge_commit(history.draft(), tip, twin->id).gives(history.draft().tree_of(tip)))
      return twin;
  }
  return nullptr;
}

}  // namespace rdmalab
