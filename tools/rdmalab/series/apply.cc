// SPDX-License-Identifier: GPL-2.0
// Applies a user's patch with GNU patch, because git allows no fuzz, and finds out why one fails.

#include "base/pattern.h"
#include "series/user_patch.h"

namespace rdmalab {
namespace {

constexpr size_t kShownLines = 24;

// A patch on a tree, whose files can be put back.
class Trial {
 public:
  Trial(const UserPatch& patch, const fs::path& tree) : patch_(patch), tree_(tree) {
    for (const FileDiff& file : patch.files) {
      for (const std::string& path : file.paths) {
        saved_[path] = std::nullopt;
        if (fs::is_regular_file(tree / path)) saved_[path] = read_file(tree / path);
      }
    }
  }

  // Returns whether all of it applied. If not, the files are as they were.
  bool apply(const std::string& options, bool backwards = false) {
    notes.clear();
    conflict.clear();
    places.clear();
    const bool reverse = patch_.reverse != backwards;
    std::vector<FileDiff> files = patch_.files;
    if (reverse) std::ranges::reverse(files);
    try {
      for (const FileDiff& file : files) apply_file(file, options + (reverse ? " --reverse" : ""));
    } catch (const Refusal&) {
      undo();
      throw;
    }
    if (!conflict.empty()) undo();
    return conflict.empty();
  }

  bool would_apply(const std::string& options, bool backwards = false) {
    try {
      const bool applies = apply(options, backwards);
      undo();
      return applies;
    } catch (const Refusal&) {
      return false;
    }
  }

  Output run(const FileDiff& file, const std::string& options) const {
    return capture({words(fmt::format(
                        "patch -p{} --unified --force --no-backup-if-mismatch --reject-file=- {}",
                        file.strip, options)),
                    {{"LC_ALL", "C"}},
                    tree_},
                   file.text);
  }

  Strings notes, places;
  std::string conflict;

 private:
  void apply_file(const FileDiff& file, const std::string& options) {
    static const Pattern kFuzz("^Hunk #([0-9]+) succeeded at ([0-9]+) with fuzz ([0-9])");
    static const Pattern kFailed("^Hunk #([0-9]+) FAILED");
    const std::string& path = file.paths[0];
    const Output output = run(file, options);
    std::string failed;
    for (const std::string& line : lines(output.out)) {
      if (const Strings found = kFailed.find(line); !found.empty()) {
        Strings hunk = file.hunks.at(std::stoul(found[1]) - 1);
        if (hunk.size() > kShownLines) hunk.resize(kShownLines), hunk.emplace_back("...");
        places.push_back(fmt::format("{}, hunk {}", path, found[1]));
        failed += fmt::format("a conflict in {}, hunk {}:\n{}", path, found[1],
                              indent(join(hunk, "\n"), "  "));
      } else if (const Strings fuzz = kFuzz.find(line); !fuzz.empty() && output.status == 0) {
        notes.push_back(
            check_landing(fmt::format("{}: hunk {} needed fuzz {}", patch_.name, fuzz[1], fuzz[3]),
                          file.hunks.at(std::stoul(fuzz[1]) - 1), tree_, path, std::stol(fuzz[2])));
      }
    }
    if (output.status == 0) return;
    if (failed.empty()) places.push_back(path);
    if (!saved_.at(file.paths.back())) {
      conflict += fmt::format("a conflict in {}: there is no such file\n", file.paths.back());
    } else {
      conflict += !failed.empty()
                      ? failed
                      : fmt::format("a conflict in {}: {}\n", path, trim(output.out + output.err));
    }
  }

  void undo() const {
    for (const auto& [path, content] : saved_) {
      if (content) fs::create_directories((tree_ / path).parent_path());
      if (content) write_file(tree_ / path, *content);
      if (!content) fs::remove(tree_ / path);
    }
  }

  const UserPatch& patch_;
  const fs::path& tree_;
  std::map<std::string, std::optional<std::string>> saved_;
};

[[noreturn]] void refuse_present(const UserPatch& patch) {
  Refusal refusal =
      patch.reverse
          ? Refusal("{} cannot be reverted: this kernel does not have it; --patch adds it",
                    patch.name)
          : Refusal("{} is already applied: this kernel has the change; --revert takes it out",
                    patch.name);
  refusal.already_applied = true;
  throw Refusal(refusal);
}

[[noreturn]] void refuse_white_space(const UserPatch& patch) {
  throw Refusal(
      "{} would apply but for its white space, which is lost when a patch is copied from a web "
      "page or a mail program; fetch the raw mail or the .patch file",
      patch.name);
}

// With fuzz, a hunk that only adds lines applies nearly anywhere, and so shows nothing.
bool each_hunk_has(const UserPatch& patch, char sign) {
  return std::ranges::all_of(patch.files, [&](const FileDiff& file) {
    return std::ranges::all_of(file.hunks, [&](const Strings& hunk) {
      return std::ranges::any_of(hunk, [&](const auto& line) { return line.starts_with(sign); });
    });
  });
}

bool differs_in_white_space(UserPatch patch, const fs::path& tree) {
  for (FileDiff& file : patch.files) {
    const Strings old = lines(replace_all(std::exchange(file.text, ""), "\u00a0", " "));
    for (const std::string& line : old)
      file.text += line.substr(0, line.find_last_not_of(" \t") + 1) + "\n";
  }
  return Trial(patch, tree).would_apply("--fuzz=0 --ignore-whitespace");
}

}  // namespace

Strings apply_user_patch(const UserPatch& patch, const fs::path& tree) {
  Trial trial(patch, tree);
  if (trial.apply("--fuzz=0")) return {};
  // Before any fuzz, with which the lines that it adds could go in a second time.
  const bool can_tell = each_hunk_has(patch, patch.reverse ? '-' : '+');
  if (trial.would_apply(can_tell ? "--fuzz=1" : "--fuzz=0", true)) refuse_present(patch);
  const bool spacing = differs_in_white_space(patch, tree);
  if (spacing && !contains(patch.diff(), "\t")) refuse_white_space(patch);
  if (trial.apply("--fuzz=2")) return trial.notes;
  if (spacing) refuse_white_space(patch);
  Refusal refusal(
      "the patch {} does not apply{}; rebase it, or let \"rdmalab backport\" merge it\n{}",
      patch.name, patch.reverse ? " in reverse" : "", indent(trial.conflict, "  "));
  refusal.places = trial.places;
  throw Refusal(refusal);
}

void merge_user_patch(const UserPatch& patch, const fs::path& tree) {
  const Trial trial(patch, tree);
  for (const FileDiff& file : patch.files)
    trial.run(file, patch.reverse ? "--merge --reverse" : "--merge");
}

}  // namespace rdmalab
