// SPDX-License-Identifier: GPL-2.0
#include "backport/resolution.h"

#include "base/step.h"

namespace rdmalab {
namespace {

std::string tree_with(const Checkout& checkout, const Draft& draft, const Strings& taken) {
  const fs::path index = draft.git().tree() / "resolution";
  checkout.copy_index(draft.as_user(), index, taken);
  const Git git = draft.as_user().with("GIT_INDEX_FILE", index);
  if (const Strings files = git.unmerged_files(); !files.empty())
    throw Error("{} has a conflict that is not this backport's; resolve that first", files[0]);
  return git.run({"write-tree"});
}

// Such as a file that one side has removed, or a binary one.
void check_chosen(const Git& git, const Stop& stop) {
  for (const std::string& file : git.unmerged_files()) {
    if (contains(stop.conflict.unmarked, file) || !fs::exists(git.tree() / file))
      throw Error("no marker shows the conflict in {}; choose with \"git add\" or \"git rm\"",
                  file);
  }
}

void check_unmarked(const Draft& draft, const Stop& stop, const std::string& tree) {
  Strings marked;
  for (const std::string& file : stop.conflict.files) {
    if (!markers_in(draft, stop.reached, tree, file, "<>").empty()) marked.push_back(file);
  }
  if (!marked.empty()) throw Error("there are still conflict markers in {}", join(marked, ", "));
}

// Whether `tree` has a line of the pick's, or has changed lines that the pick changes too. Anything
// else is other work, which only happens to be in the same files.
bool resolves(const Draft& draft, const Stop& stop, const std::string& tree, bool needs_a_line) {
  const Strings changed = draft.files_between(stop.reached, tree);
  const auto is_changed = [&](const std::string& file) { return contains(changed, file); };
  // The code that it changes may be in another file here, if this tree lacks its own.
  const auto is_absent = [&](const std::string& file) {
    return draft.git().run({"ls-tree", stop.reached, "--", file}).empty();
  };
  if (changed.empty()) return false;
  if (std::ranges::any_of(stop.conflict.unmarked, is_changed) ||
      (!needs_a_line && std::ranges::any_of(stop.conflict.files, is_absent)))
    return true;
  // git gc may have removed it during a long stop.
  if (draft.git().attempt({"cat-file", "-e", stop.tree()}).status != 0)
    return std::ranges::any_of(stop.files, is_changed);
  const std::string marked = draft.wrap(stop.tree(), stop.reached);
  return draft.traces(marked, tree).all.found > draft.traces(marked, stop.reached).all.found ||
         (!needs_a_line && merge_commit(draft, tree, marked).conflicts());
}

}  // namespace

void check_still_at(const Git& git, const Stop& stop) {
  if (git.branch() != stop.branch) {
    throw Error(
        "the backport has stopped on {}, which is no longer checked out; --abort forgets it",
        stop.branch == "HEAD" ? "a detached HEAD"
                              : replace_all(stop.branch, "refs/heads/", "the branch "));
  }
  if (!git.is_ancestor(stop.reached, "HEAD")) {
    throw Error("HEAD has moved away from {}, where the backport has stopped; --abort forgets it",
                short_id(stop.reached));
  }
}

Resolution read_resolution(const Checkout& checkout, const Draft& draft, const Stop& stop) {
  const Git& git = checkout.git();
  const Pick& pick = stop.picks.at(0);
  const std::string head = git.head();
  check_chosen(git, stop);
  // A reset ends git's own state of a conflict, but so does a stash that is popped again.
  const bool was_reset = head == stop.reached && checkout.has_left_conflict();
  Resolution resolution{.tree = "",
                        .taken = head == stop.reached ? stop.conflict.files : git.unmerged_files()};
  resolution.tree = tree_with(checkout, draft, resolution.taken);
  // The user may have committed all of it, or a part.
  if (head != stop.reached && draft.blend(head, resolution.tree, stop.files) == draft.tree_of(head))
    resolution.tree = draft.tree_of(head);
  check_unmarked(draft, stop, resolution.tree);

  const Strings subjects =
      lines(draft.git().run({"log", "--format=%s", stop.reached + ".." + head}));
  if (pick.source == Pick::Source::kOurs) {
    check_has_patch(draft, resolution.tree, find_patch(pick.patch.name));
  } else if (!contains(subjects, pick.patch.title()) &&
             !resolves(draft, stop, resolution.tree, was_reset)) {
    throw Error(
        "nothing of {} is in the tree, as if it was given up by hand. If that is its resolution, "
        "commit it under its subject; --skip goes on without it, and --abort ends the backport",
        pick.patch.name);
  }
  for (const std::string& file : draft.files_between(head, resolution.tree)) {
    if (!contains(stop.files, file))
      progress(fmt::format("taking {} into the resolution, since it is staged", file));
  }
  return resolution;
}

Resolution read_attempt(const Checkout& checkout, const Draft& draft, const Stop& stop) {
  const std::string head = checkout.git().head();
  if (head != stop.reached || stop.picks.empty()) return {draft.tree_of(head)};
  // What is edited after the conflict has been given up is no longer a part of it.
  Strings taken = stop.conflict.files, files = stop.files;
  if (checkout.has_left_conflict()) taken = files = {};
  return {draft.blend(head, tree_with(checkout, draft, taken), files), taken};
}

}  // namespace rdmalab
