// SPDX-License-Identifier: GPL-2.0
// A move keeps a journal, which is a folder beside the index:
//
//   saved/      copies of the files that it is going to write
//   unrestored  is there until an undoing moves the first of those back
//   stop        the next one, and its `message`
//   plan        the branch's old commit, the new tree, and those files; they may be written now
//   old-index   shows whether the user has staged anything since a kill
//   new-index   a copy of the index, through which git writes them
//   ready       the same, once it has
//
// The branch moves after that. Until then the move can be undone by renaming, which works on a
// full disk too, and from then on it can be ended in the same way.

#include "backport/checkout.h"

#include <fcntl.h>
#include <sys/file.h>

#include <csignal>

#include "base/step.h"

namespace rdmalab {
namespace {

// A link to this name locks the index as git's own file does, and shows that the lock is ours.
constexpr const char* kLockOwner = "rdmalab-backport";

// Holds back the signals that can be, from us and from our children.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&held, signal);
    sigprocmask(SIG_BLOCK, &held, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() {
    sigprocmask(SIG_SETMASK, &before_, nullptr);
    std::signal(SIGXFSZ, on_large_file_);
  }

 private:
  sigset_t before_{};
  sighandler_t on_large_file_ = std::signal(SIGXFSZ, SIG_IGN);
};

bool is_file_or_link(const fs::path& path) {
  std::error_code absent;
  const fs::file_status status = fs::symlink_status(path, absent);
  return fs::is_regular_file(status) || fs::is_symlink(status);
}

// As git sees it. A file beyond a link is not in the tree.
std::optional<std::string> content_of(const fs::path& top, const fs::path& file) {
  for (fs::path above = file.parent_path(); !above.empty(); above = above.parent_path()) {
    if (is_file_or_link(top / above)) return {};
  }
  if (!is_file_or_link(top / file)) return {};
  return fs::is_symlink(top / file) ? fs::read_symlink(top / file).string() : read_file(top / file);
}

void copy_with_time(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  output_of({{"cp", "-aT", "--", from, to}});
}

}  // namespace

Checkout::Checkout(Git git)
    : git_(std::move(git)),
      stop_file_(git_.internal("rdmalab-backport")),
      message_file_(stop_file_.parent_path() / "MERGE_MSG"),
      index_(stop_file_.parent_path() / "index"),
      index_lock_(stop_file_.parent_path() / "index.lock"),
      journal_(stop_file_.parent_path() / "rdmalab-move"),
      lock_(open_file(stop_file_.parent_path(), O_RDONLY | O_DIRECTORY)) {
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error("another backport is at work in {}; wait until it ends", git_.tree().string());
  if (fs::exists(journal_)) recover();
}

void Checkout::forget_stop() const {
  const std::optional<Stop> last = stop();
  // It may be that of a merge which the user has begun since.
  if (last && !last->picks.empty() && !has_left_conflict() &&
      read_file(message_file_) == last->picks[0].message())
    fs::remove(message_file_);
  fs::remove(stop_file_);
}

void Checkout::check_idle() const {
  for (const char* sign : {"rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD",
                           "CHERRY_PICK_HEAD", "REVERT_HEAD"}) {
    if (fs::exists(stop_file_.parent_path() / sign)) {
      throw Error(
          "git is in the middle of a rebase, merge or pick in {}; finish or abort that first",
          git_.tree().string());
    }
  }
}

Strings Checkout::edited_files() const {
  Strings files = git_.list({"status", "--porcelain", "-z", "--untracked-files=no", "--no-renames",
                             "--ignore-submodules=dirty"});
  for (std::string& file : files) file.erase(0, 3);
  return files;
}

void Checkout::copy_index(const Git& git, const fs::path& index, const Strings& taken) const {
  copy_with_time(index_, index);
  const Git copy = git.with("GIT_INDEX_FILE", index);
  if (taken.empty()) return;
  const Strings unmerged = copy.unmerged_files();
  Strings there, gone;
  for (const std::string& file : taken) {
    // A folder may be a submodule, of which only the index tells.
    if (content_of(git_.tree(), file))
      there.push_back(file);
    else if (contains(unmerged, file) || !is_folder(git_.tree() / file))
      gone.push_back(file);
  }
  copy.run({"update-index", "-z", "--force-remove", "--stdin"}, with_nuls(gone));
  if (!there.empty())
    copy.run({"add", "--force", "--sparse", "--pathspec-file-nul", "--pathspec-from-file=-"},
             with_nuls(there));
}

// git itself would overwrite a file that it ignores.
void Checkout::check_untracked(const Strings& files, const Strings& taken) const {
  const Strings list = git_.list({"ls-files", "-z"});
  std::set<std::string> tracked(list.begin(), list.end());
  tracked.insert(taken.begin(), taken.end());
  for (const fs::path file : files) {
    std::vector<fs::path> in_the_way;
    if (!fs::is_symlink(git_.tree() / file) && is_folder(git_.tree() / file) &&
        !tracked.contains(file)) {
      for (const fs::path& below : files_below(git_.tree() / file))
        in_the_way.push_back(file / below);
    }
    for (fs::path path = file; !path.empty(); path = path.parent_path()) in_the_way.push_back(path);
    for (const fs::path& path : in_the_way) {
      if (!tracked.contains(path) && content_of(git_.tree(), path))
        throw Error("the backport would overwrite {}, which git does not track; move it away",
                    path.string());
    }
  }
}

void Checkout::move(const Draft& draft, const std::string& head, const Resolution& from,
                    const Stop& next) const {
  if (git_.branch() != next.branch || git_.head() != head)
    throw Error("HEAD has moved while the backport ran, so nothing was committed");
  Strings files = draft.files_between(from.tree, next.tree());
  append(files, next.conflict.files);
  check_untracked(files, from.taken);

  std::string wanted = fmt::format("{}\n{}\n{}\n^{}\n", next.reached, from.tree, next.tree(), head);
  for (const std::string& stage : next.conflict.stages) {
    if (!stage.starts_with("160000")) wanted += words(stage).at(1) + "\n";
  }
  const HeldSignals held;
  try {
    git_.run({"unpack-objects", "-q"},
             draft.git().output({"pack-objects", "-q", "--revs", "--stdout"}, wanted));
    fs::create_directory(journal_);
    if (symlink(kLockOwner, index_lock_.c_str()) != 0 && errno == EEXIST)
      throw Error("{} exists; if no git is at work there, remove it", index_lock_.string());
    write_files(head, from, next, files);
    if (next.reached != head)
      git_.run({"update-ref", "-m", "rdmalab backport", "HEAD", next.reached, head});
  } catch (const std::exception& error) {
    if (git_.head() == head) {
      restore_files(false);
      end_move();
      throw Error("the tree is as it was, since it cannot be changed: {}", error.what());
    }
  }
  finish_move(next);
  if (next.picks.empty()) forget_stop();
}

void Checkout::write_files(const std::string& head, const Resolution& from, const Stop& next,
                           const Strings& files) const {
  for (const std::string& file : std::set(files.begin(), files.end())) {
    if (!content_of(git_.tree(), file)) continue;
    fs::create_directories((journal_ / "saved" / file).parent_path());
    fs::copy(git_.tree() / file, journal_ / "saved" / file, fs::copy_options::copy_symlinks);
  }
  copy_index(git_, journal_ / "new-index", from.taken);
  copy_with_time(index_, journal_ / "old-index");
  write_file(journal_ / "unrestored", "");
  next.write(journal_ / "stop");
  if (!next.picks.empty()) write_file(journal_ / "message", next.picks[0].message());
  write_file(journal_ / "new-plan", with_nuls({head, next.tree()}) + with_nuls(files));
  fs::rename(journal_ / "new-plan", journal_ / "plan");

  const Git git = git_.with("GIT_INDEX_FILE", journal_ / "new-index");
  git.attempt({"update-index", "-q", "--refresh"});
  for (const std::string& file : git.list({"diff-index", "-z", "--name-only", "--ignore-submodules",
                                           "--diff-filter=d", from.tree})) {
    if (contains(files, file))
      throw Error(
          "it would overwrite your edits of {0}. Keep a copy of them, and run \"git restore {0}\"",
          file);
  }
  git.run({"read-tree", "-m", "-u", "--no-recurse-submodules", from.tree, next.tree()});
  Strings entries;
  for (const std::string& file : files_of_stages(next.conflict.stages))
    entries.push_back(fmt::format("0 {}\t{}", std::string(head.size(), '0'), file));
  append(entries, next.conflict.stages);
  for (const std::string& file : next.conflict.files) {
    // A sparse checkout has left it out.
    if (!content_of(git_.tree(), file))
      git.attempt({"checkout-index", "--ignore-skip-worktree-bits", "--", file});
  }
  git.run({"update-index", "-z", "--index-info"}, with_nuls(entries));
  fs::rename(journal_ / "new-index", journal_ / "ready");
}

void Checkout::finish_move(const Stop& next) const {
  if (fs::exists(journal_ / "ready")) fs::rename(journal_ / "ready", index_);
  if (next.picks.empty()) fs::remove(message_file_);
  // git commit offers this message, and it goes with any reset, checkout of a branch, or commit.
  if (fs::exists(journal_ / "message")) fs::rename(journal_ / "message", message_file_);
  fs::rename(journal_ / "stop", stop_file_);
  end_move();
}

// After a kill the user may have edited a file. One that is ours has the new text, or its start.
void Checkout::restore_files(bool after_kill) const {
  if (!fs::exists(journal_ / "plan")) return;
  if (fs::exists(journal_ / "ready")) fs::rename(journal_ / "ready", journal_ / "new-index");
  const Strings plan = split(read_file(journal_ / "plan"), '\0');
  const fs::path &top = git_.tree(), saved = journal_ / "saved";
  const std::set<std::string> files(plan.begin() + 2, plan.end());
  for (const fs::path file : files) {
    const std::optional<std::string> now = content_of(top, file), old = content_of(saved, file);
    // An undoing that was itself interrupted has put it back.
    if (!old && !fs::exists(journal_ / "unrestored")) continue;
    if (now && now == old &&
        fs::symlink_status(top / file).permissions() ==
            fs::symlink_status(saved / file).permissions())
      continue;
    if (now && after_kill && now != old &&
        !git_.attempt({"cat-file", "--filters", plan[1] + ":" + file.string()})
             .out.starts_with(*now)) {
      progress(fmt::format("keeping {}, which has been edited since", file.string()));
      continue;
    }
    if (now) fs::remove(top / file);
    for (fs::path above = file.parent_path(); !above.empty() && rmdir((top / above).c_str()) == 0;)
      above = above.parent_path();
  }
  fs::remove(journal_ / "unrestored");
  for (const fs::path file : files) {
    if (!content_of(saved, file) || content_of(top, file)) continue;
    fs::create_directories((top / file).parent_path());
    output_of({{"mv", "-T", "--", saved / file, top / file}});
  }
}

void Checkout::end_move() const {
  std::error_code not_ours;
  if (fs::read_symlink(index_lock_, not_ours) == kLockOwner) fs::remove(index_lock_);
  for (const char* first : {"stop", "plan"}) fs::remove(journal_ / first);
  fs::remove_all(journal_);
}

void Checkout::recover() {
  was_interrupted_ = true;
  const HeldSignals held;
  const bool has_plan = fs::exists(journal_ / "plan"),
             is_written = has_plan && !fs::exists(journal_ / "new-index");
  const std::optional<Stop> next = Stop::read(journal_ / "stop");
  if (!next || git_.branch() != next->branch) return end_move();
  const bool has_old_index = has_plan && (!is_written || fs::exists(journal_ / "ready"));
  const Strings entries = {"ls-files", "--stage", "-z"};
  if (has_old_index &&
      git_.output(entries) != git_.with("GIT_INDEX_FILE", journal_ / "old-index").output(entries)) {
    progress(
        "a backport was interrupted here, but you have worked on since, so all stays as it is");
    return end_move();
  }
  if (is_written) {
    // git was killed with us, while it had locked the branch.
    const fs::path ref = git_.internal(next->branch + ".lock");
    for (const fs::path& lock : {ref, git_.internal("HEAD.lock")}) {
      if (fs::exists(lock) && (next->reached + "\n").starts_with(read_file(lock))) fs::remove(lock);
    }
  }
  if (is_written && git_.head() == next->reached) {
    progress("ending a backport that was interrupted");
    return finish_move(*next);
  }
  if (has_plan && read_file(journal_ / "plan").starts_with(git_.head())) {
    progress("undoing the last step of a backport that was interrupted");
    restore_files(true);
  }
  end_move();
}

}  // namespace rdmalab
