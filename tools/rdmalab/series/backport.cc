// SPDX-License-Identifier: GPL-2.0
#include "series/backport.h"

#include "kernel/kernel.h"
#include "series/stop.h"

namespace rdmalab {
namespace {

void check_nothing_is_overwritten(const Git& git, const std::vector<Patch>& patches) {
  Strings query = {"ls-files", "--others", "--"};
  for (const Patch& patch : patches) append(query, patch.adds);
  if (query.size() == 3) return;
  if (const Strings files = lines(git.run(query)); !files.empty()) {
    throw Error("the backport would overwrite {}, which git does not track; move it away",
                files[0]);
  }
}

}  // namespace

bool has_conflict(const Attempts& attempts) {
  return std::ranges::count(attempts, PatchState::kConflicts, &Attempt::state) > 0;
}

void Backport::check_idle() const {
  Stop::check_none(git_);
  check_source(git_.tree());
  git_.check_clean();
}

Attempts Backport::survey(const std::vector<Patch>& patches) const {
  check_idle();
  Draft draft(git_, false);
  Attempts attempts;
  for (const Patch& patch : patches) attempts.push_back(draft.apply(patch));
  return attempts;
}

Attempts Backport::format(const std::vector<Patch>& patches, bool sign_off,
                          const fs::path& folder) const {
  Attempts attempts = survey(patches);
  if (has_conflict(attempts)) return attempts;
  git_.committer();
  Draft draft(git_, false);
  for (const Patch& patch : patches) {
    if (draft.apply(patch).state == PatchState::kMissing) draft.commit(patch, sign_off);
  }
  fs::create_directories(folder);
  draft.git().run({"format-patch", "--no-signoff", "-o", fs::absolute(folder),
                   git_.head() + ".." + draft.tip()});
  return attempts;
}

Attempts Backport::commit(const std::vector<Patch>& patches, bool sign_off, bool resolve) {
  Attempts attempts = survey(patches);
  if (has_conflict(attempts) && !resolve) return attempts;
  git_.committer();
  check_nothing_is_overwritten(git_, patches);
  return advance(patches, sign_off, git_.head());
}

Attempts Backport::advance(const std::vector<Patch>& patches, bool sign_off,
                           const std::string& origin) {
  Draft draft(git_, true);
  Attempts attempts;
  while (attempts.size() < patches.size() && !has_conflict(attempts)) {
    attempts.push_back(draft.apply(patches[attempts.size()]));
    if (attempts.back().state == PatchState::kMissing)
      draft.commit(attempts.back().patch, sign_off);
  }
  // The branch, the index and the files move in one step.
  if (draft.tip() != git_.head()) {
    git_.with("GIT_REFLOG_ACTION", "rdmalab backport")
        .run({"merge", "--ff-only", "--no-verify-signatures", "--quiet", draft.tip()});
  }
  if (!has_conflict(attempts)) {
    fs::remove(Stop::file(git_));
    return attempts;
  }

  Stop stop{origin, git_.head(), sign_off};
  for (size_t i = attempts.size() - 1; i < patches.size(); ++i)
    stop.patches.push_back(patches[i].name);
  stop.write(git_);
  const Patch& stuck = attempts.back().patch;
  apply_patch(stuck, git_.tree(), true);
  for (const std::string& file : stuck.adds) git_.run({"add", "--force", "--", file});
  return attempts;
}

Attempts Backport::resume() {
  const Stop stop = Stop::read(git_);
  Strings search = {"grep", "-lE", "^(<{7}|>{7})( |$)", "--"};
  append(search, staged_folders());
  if (const Strings marked = lines(git_.attempt(search).out); !marked.empty())
    throw Error("there are still conflict markers in {}", join(marked, ", "));

  const Patch& resolved = find_patch(stop.patches[0]);
  if (const Attempt now = state_of(resolved, git_.tree()); now.state != PatchState::kPresent) {
    throw Error(
        "the change of {} is not in the tree{}. Put in what the \"Present:\" lines of {} name, or "
        "use --abort",
        resolved.name, now.places.empty() ? "" : ": " + now.places[0], resolved.file.string());
  }
  // The user may have committed it already.
  git_.run({"add", "--update"});
  if (git_.attempt({"diff", "--cached", "--quiet"}).status != 0) {
    git_.run({"update-ref", "-m", "rdmalab backport", "HEAD",
              commit_patch(git_, resolved, git_.head(), stop.sign_off)});
  }

  std::vector<Patch> rest;
  for (size_t i = 1; i < stop.patches.size(); ++i) rest.push_back(find_patch(stop.patches[i]));
  Attempts attempts = advance(rest, stop.sign_off, stop.origin);
  attempts.insert(attempts.begin(), {resolved, PatchState::kMissing});
  return attempts;
}

}  // namespace rdmalab
