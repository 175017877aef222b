// SPDX-License-Identifier: GPL-2.0
// git reads the mails and the diffs. GNU patch applies them later, because git allows no fuzz.

#include "base/codec.h"
#include "base/process.h"
#include "series/series.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestPatch = 16 << 20;
constexpr size_t kMostPatches = 1000;

// Within a repository, git would pass over the files outside the current folder.
Command git_in(const ScratchFolder& scratch, const std::string& arguments) {
  return {words("git " + arguments), {{"GIT_DIR", "none"}, {"LC_ALL", "C"}}, scratch.path()};
}

// The decoded patch of each mail in an mbox. Text that is no mail is its own one body.
Strings mail_bodies(const ScratchFolder& scratch, const std::string& text) {
  const std::string first = text.substr(0, text.find_first_of(" \t\n"));
  if (first != "From" && !first.ends_with(':')) return {text};
  const fs::path mails = scratch.path() / "mails";
  fs::create_directory(mails);
  output_of(git_in(scratch, "mailsplit -b -omails"), text);
  Strings bodies;
  for (const fs::path& mail : files_below(mails)) {
    output_of(git_in(scratch, "mailinfo -n message patch"), read_file(mails / mail));
    bodies.push_back(read_file(scratch.path() / "patch"));
  }
  return bodies;
}

std::string tidied(const std::string& body) {
  std::string diff;
  for (const std::string& line : lines(body)) {
    // GNU patch would also apply a diff that is only quoted, as an interdiff is.
    const std::string text = trim(line);
    if (line.starts_with(' ') && (text.starts_with("@@ -") || text.starts_with("diff --git ")))
      continue;
    // Editors and mailers strip the space from a line of context.
    diff += (line.starts_with('\t') ? " " : "") + line + "\n";
  }
  return diff;
}

// Why the patch cannot be staged. Empty if it can.
std::string obstacle_to(const ScratchFolder& scratch, const UserPatch& patch) {
  const Output listed = capture(
      git_in(scratch,
             fmt::format("apply --whitespace=nowarn --numstat --summary -p{}", patch.strip)),
      patch.diff);
  if (listed.status != 0)
    return "is damaged or cut short: " + trim(replace_all(listed.err, "error: ", ""));
  const Strings folders = staged_folders();
  for (const std::string& line : lines(listed.out)) {
    if (line.starts_with(" rename ") || line.starts_with(" copy ") || line.starts_with('-') ||
        contains(line, " mode 120000 "))
      return "renames or copies a file, or changes a binary or a link; apply it to a tree and use "
             "-k PATH";
    const fs::path path = fs::path(line.substr(line.rfind('\t') + 1)).lexically_normal();
    if (!line.starts_with(' ') &&
        std::ranges::none_of(folders, [&](const auto& top) { return is_within(path, top); })) {
      return fmt::format(
          "changes {}, which is outside the staged folders ({}); apply it to a kernel "
          "tree and use -k PATH",
          path.string(), join(folders, ", "));
    }
  }
  return {};
}

}  // namespace

std::vector<UserPatch> parse_patches(const std::string& name, const std::string& text) {
  const ScratchFolder scratch;
  const Strings bodies = mail_bodies(scratch, join(lines(decode_text(text)), "\n") + "\n");
  const std::string file = fs::path(name).filename().string().substr(0, 200);
  std::vector<UserPatch> patches;
  for (size_t i = 0; i < bodies.size() && patches.size() <= kMostPatches; ++i) {
    UserPatch patch{bodies.size() > 1 ? fmt::format("{} (mail {})", file, i + 1) : file,
                    tidied(bodies[i])};
    if (!contains(patch.diff, "\n+++ ") && !contains("\n" + patch.diff, "\ndiff --git ")) continue;
    // A diff without prefixes begins its paths at the top of the tree.
    for (const char* start :
         {"\n+++ drivers/", "\n+++ include/", "\ndiff --git drivers/", "\ndiff --git include/"}) {
      if (contains("\n" + patch.diff, start)) patch.strip = 0;
    }
    if (const std::string obstacle = obstacle_to(scratch, patch); !obstacle.empty())
      throw Error("{} {}", name, obstacle);
    patches.push_back(std::move(patch));
  }
  if (patches.empty())
    throw Error("{} holds no unified diff; make one with git diff or diff -u", name);
  return patches;
}

std::vector<UserPatch> read_patches(const Strings& files) {
  std::vector<UserPatch> patches;
  for (const std::string& file : files) {
    append(patches, parse_patches(file, read_input(file, kLargestPatch)));
    if (patches.size() > kMostPatches) throw Error("the limit is {} patches", kMostPatches);
  }
  return patches;
}

}  // namespace rdmalab
