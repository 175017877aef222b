// SPDX-License-Identifier: GPL-2.0
#include "backport/merge.h"

#include "base/pattern.h"
#include "series/apply.h"
#include "series/diff.h"

namespace rdmalab {
namespace {

// Some of a tree's files and folders, where other programs than git can change them.
class Excerpt {
 public:
  Excerpt(const Draft& draft, const std::string& tree, const Strings& paths)
      : git_(draft.git().with("GIT_WORK_TREE", fs::absolute(folder()))) {
    git_.run({"read-tree", tree});
    files_ = git_.output(with_paths({"ls-files", "-z"}, paths));
    git_.run({"-C", folder(), "checkout-index", "-z", "--stdin"}, files_);
  }

  const fs::path& folder() const { return scratch_.path(); }

  std::string tree() const {
    std::string files = files_;
    for (const fs::path& file : files_below(folder())) files += file.string() + '\0';
    git_.run({"-C", folder(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
             files);
    return git_.run({"write-tree"});
  }

 private:
  ScratchFolder scratch_;
  Git git_;
  std::string files_;
};

std::string their_side(const std::string& marked) {
  std::string text;
  bool is_ours = false;
  for (const std::string& line : split(marked, '\n')) {
    if (!is_ours && line != "<<<<<<<" && line != ">>>>>>>") text += line + "\n";
    is_ours = line == "<<<<<<<" || (is_ours && line != "=======");
  }
  return text;
}

// patch leaves no stages. With these, git shows the marked files as unmerged, and commits none.
void stage_marked(const Draft& draft, const std::string& tree, Merge& merge) {
  const Git& git = draft.git();
  for (const std::string& file : merge.files) {
    if (markers_in(draft, tree, merge.tree, file).empty()) continue;
    const auto entry_in = [&](const std::string& one) {
      return words(git.run({"ls-tree", one, "--", file}));
    };
    const auto add = [&](const Strings& entry, int stage) {
      if (!entry.empty())
        merge.stages.push_back(fmt::format("{} {} {}\t{}", entry[0], entry[2], stage, file));
    };
    Strings theirs = entry_in(merge.tree);
    theirs[2] = git.run({"hash-object", "-w", "--stdin"},
                        their_side(git.output({"cat-file", "blob", theirs[2]})));
    add(entry_in(tree), 1);
    add(entry_in(tree), 2);
    add(theirs, 3);
  }
}

// Returns the files in which it has marked a conflict.
Strings mark_conflicts(const UserPatch& patch, const fs::path& folder) {
  Strings marked;
  for (const FileDiff& file : patch.files) {
    UserPatch part = patch;
    part.files = {file};
    try {
      apply_user_patch(part, folder);
    } catch (const Refusal& refusal) {
      if (refusal.already_applied) continue;
      merge_user_patch(part, folder);
      const fs::path path = folder / file.paths[0];
      const std::string text = fs::exists(path) ? read_file(path) : "";
      // As for a file that the tree lacks, whose hunks would otherwise be lost.
      if (!contains("\n" + text, "\n<<<<<<<"))
        put_file(path, fmt::format("{}<<<<<<<\n=======\n{}>>>>>>>\n", text, file.text));
      marked.push_back(file.paths[0]);
    }
  }
  return marked;
}

// The index has git apply's stages. Makes a commit of those, which then gets its markers.
Merge merge_stages(const Draft& draft, const std::string& tree) {
  const Git& git = draft.git();
  const Strings stages = git.list({"ls-files", "--unmerged", "-z"}),
                files = files_of_stages(stages);
  const auto with_stage = [&](const char* number) {
    Strings entries;
    for (const std::string& stage : stages) {
      if (words(stage).at(2) == number)
        entries.push_back(words(stage)[0] + " " + words(stage)[1] + stage.substr(stage.find('\t')));
    }
    git.run({"update-index", "-z", "--index-info"}, with_nuls(entries));
    return git.run({"write-tree"});
  };
  const std::string theirs = with_stage("3");
  git.run({"read-tree", draft.blend(tree, git.run({"mktree"}), files)});
  return merge_commit(draft, tree, draft.wrap(theirs, draft.wrap(with_stage("1"))));
}

// With GNU patch, which allows fuzz and checks where a hunk lands.
Merge merge_text(const Draft& draft, const std::string& tree, const UserPatch& patch) {
  const Excerpt excerpt(draft, tree, patch.paths());
  Merge merge;
  try {
    merge.notes = apply_user_patch(patch, excerpt.folder());
  } catch (const Refusal& refusal) {
    if (refusal.already_applied) return {tree};
    if (refusal.places.empty()) throw;
    merge.places = refusal.places;
    merge.hunks = refusal.hunks;
    merge.files = mark_conflicts(patch, excerpt.folder());
  }
  merge.tree = excerpt.tree();
  stage_marked(draft, tree, merge);
  return merge;
}

Merge merge_patch(const Draft& draft, const std::string& tree, const UserPatch& patch) {
  const Git& git = draft.git();
  const auto binary = std::ranges::find(patch.files, false, &FileDiff::is_text);
  const bool is_text = binary == patch.files.end();
  const bool is_gits = !patch.reverse && std::ranges::all_of(patch.files, [](const FileDiff& file) {
    return file.strip == 1 && file.text.starts_with("diff --git ");
  });
  std::optional<Merge> by_git;
  if (is_gits) {
    git.run({"read-tree", tree});
    const Output applied =
        git.attempt({"apply", "--cached", "--3way", "--whitespace=nowarn"}, patch.diff());
    if (applied.status == 0) by_git = {git.run({"write-tree"})};
    if (!git.unmerged_files().empty()) by_git = merge_stages(draft, tree);
    // It has merged, if it has found the blobs that the patch was made from.
    if (by_git &&
        (!is_text || (!by_git->conflicts() && !contains(applied.err, "lacks the necessary blob"))))
      return *by_git;
    if (!is_text &&
        git.attempt({"apply", "--cached", "--reverse", "--check"}, patch.diff()).status == 0)
      return {tree};
  }
  if (!is_text)
    throw Error("{} changes the binary or link {}, and does not apply", patch.name,
                binary->paths[0]);

  try {
    Merge by_patch = merge_text(draft, tree, patch);
    if (!by_git || (!by_git->conflicts() && by_patch.gives(tree))) return by_patch;
    if (by_git->conflicts()) by_git->hunks = by_patch.hunks;
  } catch (const Refusal&) {
    if (!by_git || !by_git->conflicts()) throw;
  } catch (const fs::filesystem_error&) {
    if (!by_git)
      throw Error("{} does not apply, and turns a file into a folder or back; pick its commit",
                  patch.name);
  }
  return by_git.value();
}

Merge merge_ours(const Draft& draft, const std::string& tree, const Patch& patch) {
  const Excerpt excerpt(draft, tree, staged_folders());
  const Attempt attempt = apply_patch(patch, excerpt.folder());
  Merge merge{excerpt.tree(), attempt.state == PatchState::kNeedless};
  if (attempt.state != PatchState::kConflicts) return merge;
  merge.places = attempt.places.empty() ? Strings{patch.name} : attempt.places;
  // Another version of the change has to go from wherever it is, with or without markers.
  std::set<std::string> files(patch.adds.begin(), patch.adds.end());
  for (const FileDiff& file : parse_diff(patch.name, read_file(patch.file), 1).files)
    files.insert(file.paths[0]);
  for (const std::string& file : draft.files_between(tree, merge.tree)) files.insert(file);
  merge.files = {files.begin(), files.end()};
  stage_marked(draft, tree, merge);
  return merge;
}

}  // namespace

Strings markers_in(const Draft& draft, const std::string& base, const std::string& tree,
                   const std::string& file, const std::string& signs) {
  const Pattern marker("^\\+[" + signs + "]{7,}( |$)");
  Strings places;
  int64_t number = 0;
  for (const std::string& line :
       lines(draft.git().output({"diff-tree", "-U0", base, tree, "--", file}))) {
    if (line.starts_with("@@ ")) number = std::stol(words(line).at(2));
    if (marker.matches(line)) places.push_back(fmt::format("{}:{}", file, number));
    if (line.starts_with('+')) ++number;
  }
  return places;
}

Merge merge_commit(const Draft& draft, const std::string& tree, const std::string& commit) {
  const Git& git = draft.git();
  const std::string parent = git.field(commit, "%P");
  if (parent.empty() && contains(git.run({"cat-file", "commit", commit}), "\nparent ")) {
    throw Error("upstream's clone lacks the parent of {}; run \"git fetch --deepen=1\" there",
                short_id(commit));
  }
  const std::string base = draft.wrap(parent.empty() ? git.run({"mktree"}) : words(parent)[0]);
  // The markers get these names, which git reads as it does those of "git describe".
  const Output merged = draft.as_user().attempt(
      {"merge-tree", "--write-tree", "-z", "--no-messages", "ours-0-g" + draft.wrap(tree, base),
       "theirs-0-g" + draft.wrap(commit, base)});
  if (merged.status > 1 || merged.out.empty())
    throw Error("git merge-tree, which needs git 2.38, failed: {}", trim(merged.err));

  const Strings part = split(merged.out, '\0');
  Merge merge{.tree = part.at(0), .stages = {part.begin() + 1, part.end()}};
  merge.files = files_of_stages(merge.stages);
  for (const std::string& file : merge.files) {
    const Strings places = markers_in(draft, tree, merge.tree, file);
    if (places.empty()) merge.unmarked.push_back(file);
    append(merge.places, places.empty() ? Strings{file} : places);
  }
  if (merged.status != 0 && !merge.conflicts()) merge.places = {"a folder that has moved"};
  return merge;
}

Merge merge_pick(const Draft& draft, const std::string& tree, const Pick& pick) {
  switch (pick.source) {
    case Pick::Source::kCommit:
      return merge_commit(draft, tree, pick.upstream);
    case Pick::Source::kPatch:
      return merge_patch(draft, tree, pick.patch);
    default:
      return merge_ours(draft, tree, find_patch(pick.patch.name));
  }
}

void check_has_patch(const Draft& draft, const std::string& tree, const Patch& patch) {
  const Attempt now = state_of(patch, Excerpt(draft, tree, staged_folders()).folder());
  if (now.state == PatchState::kPresent) return;
  throw Error(
      "the change of {} is not in the tree{}. Put in what the \"Present:\" lines of {} name, or "
      "use --abort",
      patch.name, now.places.empty() ? "" : ": " + now.places[0], patch.file.string());
}

}  // namespace rdmalab
