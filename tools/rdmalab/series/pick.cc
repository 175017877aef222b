// SPDX-License-Identifier: GPL-2.0
#include "series/pick.h"

#include "base/codec.h"
#include "base/step.h"

namespace rdmalab {
namespace {

constexpr size_t kMostPicks = 1000;

Strings commits_named(const Git& upstream, const std::string& revision) {
  if (!contains(revision, "..") && !revision.ends_with("^!")) {
    const std::string commit = upstream.commit_of(revision);
    if (words(upstream.field(commit, "%P")).size() > 1)
      throw Error("{} is a merge; name the commits that it brings, as {}^..{}", revision, revision,
                  revision);
    return {commit};
  }
  const Output range = upstream.attempt(
      {"rev-list", "--reverse", "--topo-order", "--parents", "--end-of-options", revision, "--"});
  if (range.status != 0)
    throw Error("{} has no git range \"{}\"", upstream.tree().string(), revision);
  Strings commits;
  for (const std::string& line : lines(range.out)) {
    if (words(line).size() <= 2) commits.push_back(words(line)[0]);
  }
  if (commits.empty()) throw Error("the range {} has no commit to pick", revision);
  if (const size_t merges = lines(range.out).size() - commits.size(); merges > 0)
    progress(fmt::format("passing over the merges in {}: {}", revision, merges));
  return commits;
}

std::string message_of(const Pick& pick) {
  std::string body = pick.patch.body;
  if (!pick.upstream.empty() && upstream_ids(body).empty())
    body = fmt::format("[ Upstream commit {} ]\n\n{}", pick.upstream, body);
  return trim(pick.patch.title() + "\n\n" + body) + "\n";
}

}  // namespace

Picks picks_of(const History& history, const Strings& revisions) {
  const Git& upstream = history.upstream().value();
  Strings commits;
  for (const std::string& revision : revisions) append(commits, commits_named(upstream, revision));
  if (commits.size() > kMostPicks)
    throw Error("that is {} commits, and the limit is {}", commits.size(), kMostPicks);
  Picks picks;
  for (const std::string& commit : commits) {
    const Strings field =
        split(upstream.field(commit, "%x00%s%x00%an%x00%ae%x00%ad%x00%b%x00"), '\0');
    picks.push_back({commit,
                     {.name = short_id(commit),
                      .subject = field.at(1),
                      .body = field.at(5),
                      .author = field.at(2),
                      .email = field.at(3),
                      .date = field.at(4),
                      .commit = commit}});
  }
  return picks;
}

Picks picks_of(const History& history, const UserPatches& patches) {
  Picks picks;
  for (const UserPatch& patch : patches) {
    // The id in a mail may be of anybody's commit.
    const bool is_upstream =
        history.upstream() && !patch.commit.empty() &&
        history.upstream()->attempt({"cat-file", "-e", patch.commit + "^{commit}"}).status == 0;
    picks.push_back({is_upstream ? patch.commit : "", patch});
  }
  return picks;
}

Merger::Merger(const History& history) : history_(history), git_(history.git()) {
  for (const std::string who : {"GIT_AUTHOR", "GIT_COMMITTER"})
    git_ = git_.with(who + "_NAME", "rdmalab").with(who + "_EMAIL", "rdmalab");
}

std::string Merger::wrap(const std::string& tree, const std::string& parent) const {
  Strings make = {"commit-tree", "--no-gpg-sign", "-m", "draft", tree + "^{tree}"};
  if (!parent.empty()) append(make, {"-p", parent});
  return git_.run(make);
}

// This is what git cherry-pick does, without a work tree.
const Merger::Merge& Merger::merge(const std::string& tree, const std::string& commit) {
  const auto [known, is_new] = merged_.try_emplace({tree, commit});
  Merge& merge = known->second;
  if (!is_new) return merge;
  const std::string parent = git_.field(commit, "%P");
  if (parent.empty() && contains(git_.run({"cat-file", "commit", commit}), "\nparent "))
    throw Error("upstream's clone lacks the parent of {}; run \"git fetch --deepen=1\" there",
                short_id(commit));
  const std::string base = wrap(parent.empty() ? git_.run({"mktree"}) : parent);
  const Output merged = git_.attempt(
      {"merge-tree", "--write-tree", "-z", "--no-messages", wrap(tree, base), wrap(commit, base)});
  if (merged.status > 1 || merged.out.empty())
    throw Error("git merge-tree failed; it needs git 2.38 and a full clone: {}", trim(merged.err));

  const Strings part = split(merged.out, '\0');
  merge.tree = part.at(0);
  for (size_t i = 1; i < part.size() && !part[i].empty(); ++i) {
    merge.stages += part[i] + '\0';
    const std::string file = part[i].substr(part[i].find('\t') + 1);
    if (contains(merge.files, file)) continue;
    merge.files.push_back(file);
    const Strings marks = lines(git_.attempt({"grep", "-hn", "--no-color", "--no-column", "-e",
                                              "^<<<<<<< ", merge.tree, "--", file})
                                    .out);
    for (const std::string& mark : marks)
      merge.places.push_back(file + ":" + mark.substr(0, mark.find(':')));
    if (marks.empty()) merge.places.push_back(file);
  }
  if (merged.status != 0 && merge.places.empty()) merge.places = {"a folder that has moved"};
  return merge;
}

Merger::Merge Merger::apply(const std::string& tree, const UserPatch& patch) const {
  git_.run({"read-tree", tree});
  const bool is_usual =
      !patch.reverse && std::ranges::all_of(patch.files, [](const FileDiff& file) {
        return file.strip == 1 && file.text.starts_with("diff --git ");
      });
  // It merges where it finds the blobs that the patch was made from.
  if (is_usual &&
      git_.attempt({"apply", "--cached", "--3way", "--whitespace=nowarn"}, patch.diff()).status ==
          0)
    return {git_.run({"write-tree"})};

  git_.run({"read-tree", tree});
  const ScratchFolder folder;
  std::string names;
  for (const FileDiff& file : patch.files) {
    if (!file.is_text)
      throw Error("{} changes the binary or link {}, and does not apply", patch.name,
                  file.paths[0]);
    for (const std::string& path : file.paths) names += path + '\0';
  }
  const Git there = git_.with("GIT_DIR", git_.run({"rev-parse", "--absolute-git-dir"}))
                        .with("GIT_WORK_TREE", folder.path());
  // It fails for the files that the patch adds.
  there.attempt({"-C", folder.path(), "checkout-index", "-z", "--stdin"}, names);
  Merge merge;
  try {
    std::ranges::for_each(apply_user_patch(patch, folder.path()), progress);
  } catch (const Refusal& refusal) {
    if (refusal.already_applied) return {tree};
    if (refusal.places.empty()) throw;
    merge.places = refusal.places;
    merge_user_patch(patch, folder.path());
  }
  there.run({"-C", folder.path(), "update-index", "--add", "--remove", "-z", "--stdin"}, names);
  merge.tree = git_.run({"write-tree"});
  return merge;
}

std::string Merger::commit(const Pick& pick, const std::string& tree, const std::string& parent,
                           bool sign_off) const {
  Git git = history_.git();
  // A dry run needs no name. One that commits has asked git for it.
  if (git.attempt({"var", "GIT_COMMITTER_IDENT"}).status != 0) git = git_;
  std::string message = message_of(pick);
  if (sign_off) {
    message =
        git.output({"interpret-trailers", "--no-divider", "--if-exists=addIfDifferentNeighbor",
                    "--trailer", "Signed-off-by: " + git.committer()},
                   message);
  }
  if (!pick.patch.email.empty()) {
    git = git.with("GIT_AUTHOR_NAME",
                   pick.patch.author.empty() ? pick.patch.email : pick.patch.author)
              .with("GIT_AUTHOR_EMAIL", pick.patch.email);
  }
  if (!pick.patch.date.empty())
    git = git.with("GIT_AUTHOR_DATE", (pick.patch.files.empty() ? "@" : "") + pick.patch.date);
  return git.run({"commit-tree", "-p", parent, tree}, message);
}

}  // namespace rdmalab
