// SPDX-License-Identifier: GPL-2.0
// Applies a user's patch with GNU patch, because git allows no fuzz, and finds out why one fails.

#include "series/apply.h"

#include "base/pattern.h"
#include "series/landing.h"

namespace rdmalab {
namespace {

const Pattern kHunkFits("^Hunk #([0-9]+) succeeded at ([0-9]+)( with (fuzz [0-9]))?");

// Without our environment, in which POSIXLY_CORRECT, PATCH_GET and others would sway it.
Output run_gnu_patch(const FileDiff& file, const fs::path& tree, const std::string& options) {
  Command command{.argv = {"env", "-i", "PATH=" + environment("PATH", "/usr/bin:/bin"),
                           "TMPDIR=" + fs::absolute(fs::temp_directory_path()).string()},
                  .cwd = tree};
  append(
      command.argv,
      words(fmt::format("patch -p{} --unified --force --no-backup-if-mismatch --reject-file=- {}",
                        file.strip, options)));
  return capture(command, file.text);
}

struct FileState {
  bool exists = false;
  std::string content = {};
  fs::perms mode = fs::perms::none;

  static FileState of(const fs::path& file) {
    if (!fs::is_regular_file(file)) return {};
    return {true, read_file(file), fs::status(file).permissions()};
  }

  bool is_executable() const { return (mode & fs::perms::owner_exec) != fs::perms::none; }
};

bool hunk_has(const Strings& hunk, char sign) {
  return std::ranges::any_of(hunk, [&](const auto& line) { return line.starts_with(sign); });
}

// How well a tree shows the change that a patch makes. The least of its hunks counts.
enum class Presence { kAbsent, kDoubtful, kCertain };

// A patch on a tree, whose files can be put back.
class Trial {
 public:
  Trial(const UserPatch& patch, const fs::path& tree) : patch_(patch), tree_(tree) {
    for (const std::string& path : patch.paths()) saved_[path] = FileState::of(tree / path);
  }

  // Returns whether all of it applied. If not, the files are as they were.
  bool apply(const std::string& options) {
    notes.clear();
    conflict.clear();
    places.clear();
    try {
      for (const FileDiff& file : in_order(patch_.reverse))
        apply_file(file, options + (patch_.reverse ? " --reverse" : ""));
    } catch (const Refusal&) {
      undo();
      throw;
    }
    if (!conflict.empty()) undo();
    return conflict.empty();
  }

  // By taking the patch out, and putting the files back.
  Presence presence() const {
    Presence least = Presence::kCertain;
    for (const FileDiff& file : in_order(!patch_.reverse)) least = std::min(least, take_out(file));
    undo();
    return least;
  }

  void undo() const {
    for (const auto& [path, state] : saved_) {
      if (!state.exists) {
        fs::remove(tree_ / path);
        continue;
      }
      fs::create_directories((tree_ / path).parent_path());
      write_file(tree_ / path, state.content);
      fs::permissions(tree_ / path, state.mode);
    }
  }

  Strings notes, places;
  std::string conflict;

 private:
  std::vector<FileDiff> in_order(bool reverse) const {
    std::vector<FileDiff> files = patch_.files;
    if (reverse) std::ranges::reverse(files);
    return files;
  }

  Landing landing_of(const FileDiff& file, const std::string& number,
                     const FileState& state) const {
    return {file.hunks.at(std::stoul(number) - 1), patch_.reverse, file.paths[0], state.content};
  }

  // Of a hunk that has moved, or needed `fuzz`.
  void check_landing(const FileDiff& file, const std::string& number, int64_t start,
                     const std::string& fuzz) {
    const Landing landing = landing_of(file, number, FileState::of(tree_ / file.paths[0]));
    // Another function may have the very lines that this one no longer has.
    if (fuzz.empty() && !(landing.strays_at(start) && landing.has_its_function())) return;
    notes.push_back(fmt::format("{}: hunk {} {}, and landed at {}", patch_.name, number,
                                fuzz.empty() ? "fits elsewhere" : "needed " + fuzz,
                                landing.place_at(start)));
    if (landing.belongs_at(start)) return;
    throw Refusal("{}. It belongs {}, so it is refused; rebase it:\n{}", notes.back(),
                  landing.function(),
                  indent(join(file.hunks.at(std::stoul(number) - 1), "\n"), "  "));
  }

  void apply_file(const FileDiff& file, const std::string& options) {
    static const Pattern kFailed("^Hunk #([0-9]+) FAILED");
    const std::string& path = file.paths[0];
    const std::string& source = patch_.reverse ? path : file.paths.back();
    const FileState before = FileState::of(tree_ / source);
    const Output output = run_gnu_patch(file, tree_, options);
    std::string failed;
    for (const std::string& line : lines(output.out)) {
      if (const Strings found = kFailed.find(line); !found.empty()) {
        places.push_back(fmt::format("{}, hunk {}", path, found[1]));
        failed += fmt::format("a conflict in {}:\n{}", places.back(),
                              landing_of(file, found[1], before).beside_nearest_lines());
      } else if (const Strings fit = kHunkFits.find(line); !fit.empty() && output.status == 0) {
        check_landing(file, fit[1], std::stol(fit[2]), fit[4]);
      }
    }
    if (output.status == 0) return;
    if (failed.empty()) places.push_back(path);
    if (failed.empty())
      failed = fmt::format("a conflict in {}: {}\n", path, trim(output.out + output.err));
    conflict += before.exists ? failed : "a conflict in " + source + ": there is no such file\n";
  }

  Presence take_out(const FileDiff& file) const {
    const fs::path path = tree_ / file.paths[0];
    const FileState before = FileState::of(path);
    const Output output = run_gnu_patch(
        file, tree_, patch_.reverse ? "--verbose --fuzz=1" : "--verbose --fuzz=1 --reverse");
    const FileState after = FileState::of(path);
    // GNU patch sets a mode whatever it was, and succeeds where it has nothing to do.
    if (output.status != 0) return Presence::kAbsent;
    if (before.exists == after.exists && before.is_executable() == after.is_executable() &&
        (file.hunks.empty() || contains(file.text, "\nold mode ")))
      return Presence::kAbsent;
    const bool is_whole_file = before.exists != after.exists && file.paths.size() == 1;
    if (is_whole_file) return Presence::kCertain;

    Presence least = Presence::kCertain;
    const FileState old = patch_.reverse ? after : FileState::of(tree_ / file.paths.back());
    for (const std::string& line : lines(output.out)) {
      const Strings fit = kHunkFits.find(line);
      if (fit.empty()) continue;
      const Strings& hunk = file.hunks.at(std::stoul(fit[1]) - 1);
      const Landing landing = landing_of(file, fit[1], old);
      const int64_t start = std::stol(fit[2]);
      const bool has_moved = contains(line, "offset");
      const bool is_loose = !fit[3].empty() || (!hunk_has(hunk, ' ') && !contains(hunk, ""));
      // Without all of their context, lines that the patch removes can be put back anywhere.
      if (landing.strays_at(start) || (is_loose && !hunk_has(hunk, patch_.reverse ? '-' : '+')))
        return Presence::kAbsent;
      if (!fit[3].empty() || (has_moved && (is_loose || landing.resembles_another_place(start))))
        least = Presence::kDoubtful;
    }
    return least;
  }

  const UserPatch& patch_;
  const fs::path& tree_;
  std::map<std::string, FileState> saved_;
};

[[noreturn]] void refuse_present(const UserPatch& patch) {
  Refusal refusal("{} {}", patch.name,
                  patch.reverse
                      ? "cannot be reverted: this kernel does not have it; --patch adds it"
                      : "is already applied: this kernel has the change; --revert takes it out");
  refusal.already_applied = true;
  throw Refusal(refusal);
}

[[noreturn]] void refuse_white_space(const UserPatch& patch) {
  throw Refusal(
      "{} would apply but for its white space, which is lost when a patch is copied from a web "
      "page or a mail program; fetch the raw mail or the .patch file",
      patch.name);
}

[[noreturn]] void refuse_conflict(const UserPatch& patch, const Trial& trial, const char* doubt) {
  Refusal refusal(
      "the patch {} does not apply{}{}; rebase it, or let \"rdmalab backport\" merge it\n{}",
      patch.name, patch.reverse ? " in reverse" : "", doubt, indent(trial.conflict, "  "));
  refusal.places = trial.places;
  refusal.hunks = trial.conflict;
  throw Refusal(refusal);
}

bool differs_in_white_space(UserPatch patch, const fs::path& tree) {
  for (FileDiff& file : patch.files) {
    const Strings old = lines(replace_all(std::exchange(file.text, ""), "\u00a0", " "));
    for (const std::string& line : old)
      file.text += line.substr(0, line.find_last_not_of(" \t") + 1) + "\n";
  }
  Trial trial(patch, tree);
  const bool applies = trial.apply("--fuzz=0 --ignore-whitespace");
  trial.undo();
  return applies;
}

}  // namespace

Strings apply_user_patch(const UserPatch& patch, const fs::path& tree) {
  Trial trial(patch, tree);
  try {
    if (trial.apply("--fuzz=0")) return {};
  } catch (const Refusal&) {
    if (trial.presence() == Presence::kCertain) refuse_present(patch);
    throw;
  }
  // Before any fuzz, with which the lines that it adds could go in a second time.
  const Presence presence = trial.presence();
  if (presence == Presence::kCertain) refuse_present(patch);
  if (presence == Presence::kDoubtful)
    refuse_conflict(patch, trial, ", and this kernel has lines like its result, so check those");
  const bool spacing = differs_in_white_space(patch, tree);
  if (spacing && !contains(patch.diff(), "\t")) refuse_white_space(patch);
  if (trial.apply("--fuzz=2")) return trial.notes;
  if (spacing) refuse_white_space(patch);
  refuse_conflict(patch, trial, "");
}

void merge_user_patch(const UserPatch& patch, const fs::path& tree) {
  for (const FileDiff& file : patch.files)
    run_gnu_patch(file, tree, patch.reverse ? "--merge --reverse" : "--merge");
}

}  // namespace rdmalab
