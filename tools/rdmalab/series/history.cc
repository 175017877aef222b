// SPDX-License-Identifier: GPL-2.0
#include "series/history.h"

#include "base/pattern.h"
#include "base/step.h"

namespace rdmalab {
namespace {

Strings shallow_commits(const Git& git) {
  const fs::path file = git.internal("shallow");
  return fs::exists(file) ? lines(read_file(file)) : Strings();
}

bool has_commit(const Git& git, const std::string& name) {
  return git.attempt({"cat-file", "-e", name + "^{commit}"}).status == 0;
}

// As Linus would tag it.
std::string release_of(const Git& tree) {
  static const Pattern kVersion("\nVERSION = ([0-9]+)\nPATCHLEVEL = ([0-9]+)\n");
  const Strings found =
      kVersion.find("\n" + tree.attempt({"cat-file", "blob", "HEAD:Makefile"}).out);
  return found.empty() ? "" : fmt::format("v{}.{}", found[1], found[2]);
}

}  // namespace

Strings upstream_ids(const std::string& message) {
  static const Pattern kLine(
      R"(^ *(\[ *upstream commit:? |upstream[ -]commit:? |git-commit: |)"
      R"(\((cherry[ -]picked|backported) from commit )([0-9a-f]{12,40})( *[]).].*| [^ ]*\)| *)$)");
  static const Pattern kBare(R"(^ *commit ([0-9a-f]{40}|[0-9a-f]{12,40} upstream\.?) *$)");
  Strings ids;
  std::string last;
  for (const std::string& line : lines(message)) {
    if (const Strings found = kLine.find(line); !found.empty()) ids.push_back(found[3]);
    // Not in the middle of a sentence, such as a stable revert's "which is".
    if (kBare.matches(line) && (last.empty() || contains(last, ":") || last.starts_with("commit")))
      ids.push_back(words(line)[1]);
    last = trim(line);
  }
  return ids;
}

History::History(const Git& tree, const fs::path& upstream)
    : upstream_(upstream.empty() ? std::nullopt : std::optional(Git::any(upstream))),
      git_(tree.writing_to(objects(), upstream_ ? std::vector{*upstream_} : std::vector<Git>())
               .with("GIT_INDEX_FILE", scratch_.path() / "index")),
      heads_{tree.head()} {
  if (upstream_) join_histories(tree);
}

void History::join_histories(const Git& tree) {
  // Where one clone's history is cut off, the other's may go on.
  const Git& upstream = upstream_.value();
  std::string ends;
  for (const auto& [one, other] : {std::pair(&tree, &upstream), {&upstream, &tree}}) {
    for (const std::string& end : shallow_commits(*one)) {
      if (!has_commit(*other, end) || contains(shallow_commits(*other), end)) ends += end + "\n";
    }
  }
  write_file(scratch_.path() / "shallow", ends);
  git_ = git_.with("GIT_SHALLOW_FILE", scratch_.path() / "shallow");

  related_ = !has_commit(upstream, "HEAD") ||
             git_.attempt({"merge-base", heads_[0], upstream.head()}).status == 0;
  if (const std::string release = related_ ? "" : release_of(tree);
      !release.empty() && has_commit(upstream, "refs/tags/" + release)) {
    progress(
        fmt::format("the tree has no history in common with upstream; by its Makefile, it has "
                    "all of {}",
                    release));
    heads_.push_back(upstream.commit_of("refs/tags/" + release));
  }
}

Strings History::files_of(const std::string& commit) const {
  return split(
      git_.output({"diff-tree", "-r", "-z", "--root", "--no-commit-id", "--name-only", commit}),
      '\0');
}

std::string History::patch_id(const std::string& commit) const {
  const std::string said =
      git_.run({"patch-id", "--stable"}, git_.output({"diff-tree", "-p", "--root", commit}));
  return said.substr(0, said.find(' '));
}

Strings History::unseen(const Strings& arguments, const Strings& paths) const {
  Strings query = {"rev-list"};
  append(query, arguments);
  query.emplace_back("--not");
  append(query, heads_);
  query.emplace_back("--");
  append(query, paths);
  return split(git_.output(query), contains(arguments, "--no-commit-header") ? '\0' : '\n');
}

void History::read_messages() {
  static const Pattern kRevert("This reverts commit[ \n]([0-9a-f]{12,40})");
  if (std::exchange(messages_read_, true)) return;
  for (const std::string& entry :
       split(git_.output({"rev-list", "-E", "-i", "--grep=commit:? [0-9a-f]{12}",
                          "--grep=reverts commit$", "--no-commit-header", "--format=%H%n%B%x00",
                          heads_[0], "--"}),
             '\0')) {
    const std::string text = trim(entry);
    const std::string commit = text.substr(0, text.find('\n'));
    for (const std::string& id : upstream_ids(text)) carriers_.emplace(short_id(id), commit);
    if (const Strings found = kRevert.find(text); !found.empty())
      reverts_.emplace(short_id(found[1]), commit);
  }
}

void History::read_patch_ids(const Strings& files) {
  const auto is_read = [&](const std::string& file) { return files_read_.contains(file); };
  if (std::ranges::all_of(files, is_read)) return;
  files_read_.insert(files.begin(), files.end());
  Strings list = {"rev-list", "--min-parents=1", "--max-parents=1", heads_[0], "--"};
  Strings diff = {"diff-tree", "-p", "--stdin", "--"};
  append(list, files);
  append(diff, files);
  for (const std::string& line :
       lines(git_.output({"patch-id", "--stable"}, git_.output(diff, git_.output(list)))))
    by_patch_id_.emplace(words(line).at(0), words(line).at(1));
}

// A revert may name the tree's commit, or the upstream one.
bool History::is_reverted(const std::string& commit, const std::string& name) {
  for (const std::string& id : {short_id(commit), short_id(name)}) {
    const auto [first, last] = reverts_.equal_range(id);
    for (auto revert = first; revert != last; ++revert) {
      if (revert->second != commit &&
          git_.attempt({"merge-base", "--is-ancestor", revert->second, commit}).status != 0 &&
          !is_reverted(revert->second, revert->second))
        return true;
    }
  }
  return false;
}

std::string History::carrier(const Strings& ids, const std::string& patch_id,
                             const Strings& files) {
  read_messages();
  const auto find = [&](const auto& commits, const std::string& key, const std::string& name) {
    const auto [first, last] = commits.equal_range(key);
    const auto found =
        std::find_if(first, last, [&](const auto& one) { return !is_reverted(one.second, name); });
    return found == last ? std::string() : found->second;
  };
  for (const std::string& id : ids) {
    if (std::string commit = find(carriers_, short_id(id), id); !commit.empty()) return commit;
    const auto has_it = [&](const std::string& head) {
      return git_.attempt({"merge-base", "--is-ancestor", id, head}).status == 0;
    };
    if (std::ranges::any_of(heads_, has_it) && !is_reverted(id, id)) return id;
  }
  if (patch_id.empty()) return {};
  read_patch_ids(files);
  return find(by_patch_id_, patch_id, ids.empty() ? "" : ids[0]);
}

std::string History::carrier(const std::string& commit) {
  Strings ids = {commit};
  append(ids, upstream_ids(git_.field(commit, "%B")));
  return carrier(ids, patch_id(commit), files_of(commit));
}

}  // namespace rdmalab
