// SPDX-License-Identifier: GPL-2.0
// From what a user names to patches in their order.

#include "series/user_patch.h"

#include "base/codec.h"
#include "base/git.h"
#include "base/install.h"
#include "base/step.h"
#include "series/diff.h"
#include "series/edited_files.h"
#include "series/revision.h"
#include "series/thread.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestPatch = 16 << 20;
constexpr size_t kMostPatches = 1000;

void check_count(size_t patches) {
  if (patches > kMostPatches) throw Error("the limit is {} patches", kMostPatches);
}

std::string text_of(const fs::path& file) {
  const std::string bytes = read_input(file, kLargestPatch);
  try {
    return bytes.empty() ? bytes : decompress(bytes, kLargestPatch);
  } catch (const Error& error) {
    throw Error("{}: {}", file.string(), error.what());
  }
}

std::string short_name(const fs::path& file) {
  return printable(file.filename().string().substr(0, 200));
}

std::vector<Strings> rows_of_series(const std::string& text) {
  std::vector<Strings> rows;
  for (const std::string& line : lines(as_plain_text(text))) {
    Strings row = words(line);
    row.erase(std::ranges::find_if(row, [](const auto& word) { return word.starts_with('#'); }),
              row.end());
    if (!row.empty()) rows.push_back(row);
  }
  return rows;
}

// quilt may keep the patches in a folder beside the list.
fs::path listed_file(const fs::path& series, const std::string& name) {
  std::error_code unreachable;
  for (const char* folder : {"", "patches"}) {
    fs::path file = series.parent_path() / folder / name;
    if (fs::is_regular_file(file, unreachable)) return file;
  }
  return {};
}

bool is_quilt_series(const fs::path& file, const std::string& text) {
  if (contains(text, "@@ -") || contains(text, "diff --git ")) return false;
  const std::vector<Strings> rows = rows_of_series(text);
  return file.filename() == "series" || (!rows.empty() && !listed_file(file, rows[0][0]).empty());
}

std::vector<Mails> read_quilt_series(const fs::path& series, const std::string& text) {
  const std::vector<Strings> rows = rows_of_series(text);
  check_count(rows.size());
  std::vector<Mails> pools;
  for (const Strings& row : rows) {
    const fs::path file = listed_file(series, row[0]);
    if (file.empty())
      throw Error("{} lists {}, and there is no such file", series.string(), row[0]);
    std::optional<int> strip;
    for (size_t i = 1; i < row.size(); ++i) {
      if (row[i].size() == 3 && row[i].starts_with("-p") && isdigit(row[i][2]) != 0) {
        strip = row[i][2] - '0';
      } else if (row[i] != "-R") {
        throw Error("{} has \"{}\" after {}; only -pN and -R can follow a name", series.string(),
                    row[i], row[0]);
      }
    }
    pools.push_back(split_mails(short_name(file), text_of(file), strip));
    for (Mail& mail : pools.back()) mail.patch.reverse = contains(row, "-R");
  }
  return pools;
}

bool is_stray_patch(const fs::path& file) {
  return fs::is_regular_file(file) && fs::file_size(file) <= kLargestPatch && !is_backup(file) &&
         contains(read_file(file), "\n@@ -");
}

std::vector<Mails> read_folder(const fs::path& folder) {
  for (const char* list : {"series", "patches/series"}) {
    if (fs::is_regular_file(folder / list))
      return read_quilt_series(folder / list, text_of(folder / list));
  }
  const bool is_maildir = is_folder(folder / "cur") && is_folder(folder / "new");
  std::set<fs::path> files;
  for (const std::string& part : is_maildir ? Strings{"cur", "new"} : Strings{""}) {
    for (const auto& entry : fs::directory_iterator(folder / part)) {
      if (!entry.path().filename().native().starts_with('.')) files.insert(entry.path());
      check_count(files.size());
    }
  }
  Mails pool;
  for (const fs::path& file : files) {
    const bool packed = contains(Strings{".gz", ".xz", ".bz2", ".zst"}, file.extension().native());
    const std::string ending = (packed ? file.stem() : file).extension();
    if (fs::is_regular_file(file) &&
        (is_maildir || contains(Strings{".patch", ".diff", ".mbox", ".mbx", ".eml"}, ending))) {
      append(pool, split_mails(short_name(file), text_of(file)));
    } else if (is_stray_patch(file)) {
      throw Error("{} has a diff, but is not named as a patch is; rename it to *.patch, or move it",
                  short_name(file));
    } else {
      progress(fmt::format("passing over {}: it is not named as a patch is", short_name(file)));
    }
  }
  return {pool};
}

// Beside other inputs, one that was meant as a patch must not go unnoticed.
void check_gives_patch(const std::string& name, const Mails& mails) {
  const auto is_posting = [](const Mail& mail) {
    return mail.subject.is_patch && !mail.subject.is_reply && !mail.is_cover();
  };
  const auto is_patch = [](const Mail& mail) { return mail.has_diff() && !mail.subject.is_reply; };
  if (mails.size() == 1 && is_posting(mails[0]) && !mails[0].has_diff())
    throw Error("{} is a patch's mail, but holds no unified diff; it may be cut short", name);
  if (mails.size() > 1 && std::ranges::any_of(mails, &Mail::has_diff) &&
      std::ranges::none_of(mails, is_patch))
    throw Error("{} has diffs only in replies; to apply that of a reply, {}", name,
                kHowToPickMails);
}

// The parts of an input, each to be chosen from.
std::vector<Mails> read_one(const std::string& name) {
  if (is_folder(name)) return read_folder(name);
  const std::string text = text_of(name);
  if (is_quilt_series(name, text)) return read_quilt_series(name, text);
  Mails mails = split_mails(short_name(name), text);
  if (mails.size() == 1 && mails[0].heading.empty() &&
      parse_diff(name, mails[0].diff).files.empty())
    throw Error("{} holds no unified diff; make one with git diff or diff -u", name);
  return {mails};
}

UserPatch patch_of_mail(const Mail& mail) {
  if (!mail.damage.empty()) {
    throw Error("{} cannot be decoded: {}; correct the charset or the MIME lines of that mail",
                mail.label(), mail.damage);
  }
  UserPatch patch = mail.patch;
  patch.name = mail.name;
  patch.files = parse_diff(mail.name, mail.diff, mail.strip).files;
  if (patch.files.empty()) throw Error("{} has a hunk, but names no file for it", mail.name);
  return patch;
}

}  // namespace

Strings UserPatch::paths() const {
  Strings all;
  for (const FileDiff& file : files) append(all, file.paths);
  return all;
}

std::string UserPatch::id() const {
  std::string text;
  // git takes the files of a plain diff for one.
  for (const FileDiff& file : files) {
    if (!file.text.starts_with("diff --git "))
      text += fmt::format("diff --git a/{0} b/{0}\n", file.paths[0]);
    text += file.text;
  }
  const std::string said = Git::outside().output({"patch-id", "--stable"}, text);
  return said.substr(0, said.find(' '));
}

UserPatches read_patches(const Strings& names) {
  if (names.empty()) return {};
  install::require({"backport"});
  check_count(names.size());
  std::vector<Mails> pools;
  bool is_open = false;
  for (const std::string& name : names) {
    std::vector<Mails> parts = read_one(name);
    std::ranges::for_each(parts, mark_if_picked);
    if (names.size() > 1 && parts.size() == 1) check_gives_patch(name, parts[0]);
    // "*.patch" may give two revisions. A quilt series means each file that it lists.
    if (is_open && parts.size() == 1) {
      append(pools.back(), parts[0]);
    } else {
      append(pools, parts);
    }
    is_open = parts.size() == 1;
  }

  UserPatches patches;
  bool has_diff = false;
  for (const Mails& pool : pools) {
    has_diff |= std::ranges::any_of(pool, &Mail::has_diff);
    Strings notes;
    const Mails taken = newest_revision(pool, notes);
    for (const std::string& note : notes) progress("passing over " + note);
    check_count(patches.size() + taken.size());
    for (const Mail& mail : taken) {
      patches.push_back(patch_of_mail(mail));
      if (!mail.heading.empty() || pool.size() > 1 || pools.size() > 1)
        progress("taking " + mail.label());
    }
  }
  if (patches.empty() && has_diff) {
    throw Error("{} has diffs only in replies or cover letters; to apply that of a reply, {}",
                join(names, ", "), kHowToPickMails);
  }
  if (patches.empty()) {
    throw Error("{} holds no unified diff to apply; make one with git diff or diff -u",
                join(names, ", "));
  }
  return patches;
}

UserPatches patches_since(const fs::path& tree, const std::string& base) {
  const Git git(tree);
  std::string last = git.commit_of(base);
  Strings commits = lines(git.run({"rev-list", "--first-parent", "--reverse", last + "..HEAD"}));
  check_count(commits.size());
  commits.emplace_back();
  UserPatches patches;
  for (const std::string& commit : commits) {
    const std::string diff = git.output(commit.empty() ? Strings{"diff-index", "-p", last}
                                                       : Strings{"diff-tree", "-p", last, commit});
    UserPatch patch =
        parse_diff(commit.empty() ? "the uncommitted changes" : short_id(commit), diff, 1);
    if (diff.size() > kLargestPatch)
      throw Error("{} is larger than the limit of {} MiB", patch.name, kLargestPatch >> 20);
    if (!commit.empty()) patch.subject = printable(git.field(commit, "%s"));
    if (!patch.files.empty()) patches.push_back(patch);
    last = commit;
  }
  if (patches.empty()) throw Error("{} has no change since {}", tree.string(), base);
  return patches;
}

UserPatches reversed(UserPatches patches) {
  std::ranges::reverse(patches);
  for (UserPatch& patch : patches) patch.reverse = !patch.reverse;
  return patches;
}

}  // namespace rdmalab
