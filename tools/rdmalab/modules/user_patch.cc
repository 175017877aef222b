// SPDX-License-Identifier: GPL-2.0
#include "modules/user_patch.h"

#include <algorithm>
#include <cstdio>

#include "modules/mail.h"
#include "util/error.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestPatch = 16 << 20;
constexpr size_t kMostPatches = 1000;

// The file that a "---" or "+++" line names, relative to the top of the tree.
std::string file_of(const std::string& name, const std::string& line) {
  std::string path = words(line).size() > 1 ? words(line)[1] : "";
  if (path == "/dev/null") return path;
  if (!path.starts_with("drivers/") && !path.starts_with("include/"))
    path.erase(0, path.find('/') + 1);
  path = fs::path(path).lexically_normal();
  if (std::ranges::none_of(staged_folders(),
                           [&](const auto& top) { return is_within(path, top); })) {
    throw Error(
        "{} changes {}, which is outside the staged folders ({}); apply it to a kernel tree and "
        "use -k PATH",
        name, path, join(staged_folders(), ", "));
  }
  return path;
}

// The number of lines in a hunk header's range, such as "-12,7".
int64_t range_length(const std::string& range) {
  const size_t comma = range.find(',');
  return comma == std::string::npos ? 1 : parse_integer(range.substr(comma + 1)).value_or(-1);
}

// Copies the hunk at `at`, and moves past it. Counting lines tells the diff from a signature.
void copy_hunk(const std::string& name, const Strings& all, size_t& at, std::string& diff) {
  const Strings header = words(all[at]);
  int64_t before = header.size() > 3 ? range_length(header[1]) : -1;
  int64_t after = header.size() > 3 ? range_length(header[2]) : -1;
  const std::string& title = all[at++];
  diff += title + "\n";
  while (before != 0 || after != 0 || (at < all.size() && all[at].starts_with('\\'))) {
    // Editors and mailers strip the space from an empty line of context.
    std::string line = at < all.size() && !all[at].empty() ? all[at] : " ";
    if (line[0] == '\t') line.insert(0, " ");
    before -= line[0] == ' ' || line[0] == '-' ? 1 : 0;
    after -= line[0] == ' ' || line[0] == '+' ? 1 : 0;
    if (at++ >= all.size() || before < 0 || after < 0 || !contains(" +-\\", line.substr(0, 1))) {
      throw Error("{} is damaged or cut short in the hunk \"{}\"", name, title);
    }
    diff += line + "\n";
  }
}

std::string extract_diff(const std::string& name, const std::string& body) {
  const Strings all = lines(body);
  std::string diff;
  for (size_t at = 0; at < all.size();) {
    if (all[at].starts_with("rename from ") || all[at] == "GIT binary patch") {
      throw Error("{} renames a file or changes a binary; apply it to a tree and use -k PATH",
                  name);
    }
    if (at + 1 >= all.size() || !all[at].starts_with("--- ") || !all[at + 1].starts_with("+++ ")) {
      ++at;
      continue;
    }
    const std::string to = file_of(name, all[at + 1]);
    const std::string from =
        contains(all[at], "/dev/null") || to == "/dev/null" ? file_of(name, all[at]) : to;
    diff += fmt::format("--- {}{}\n+++ {}{}\n", from[0] == '/' ? "" : "a/", from,
                        to[0] == '/' ? "" : "b/", to);
    at += 2;
    if (at == all.size() || !all[at].starts_with("@@ ")) {
      throw Error("{} is cut short: it names {} and has no hunk for it", name, to);
    }
    while (at < all.size() && all[at].starts_with("@@ ")) copy_hunk(name, all, at, diff);
  }
  return diff;
}

}  // namespace

const Strings& staged_folders() {
  static const Strings kFolders = {"drivers/infiniband/core", "drivers/infiniband/sw/rxe",
                                   "drivers/infiniband/sw/siw", "include/rdma",
                                   "include/uapi/rdma"};
  return kFolders;
}

std::vector<UserPatch> parse_patches(const std::string& name, const std::string& text) {
  const Strings bodies = mail_bodies(without_bom(text));
  const std::string file = fs::path(name).filename().string().substr(0, 200);
  std::vector<UserPatch> patches;
  for (size_t i = 0; i < bodies.size(); ++i) {
    std::string diff = extract_diff(name, bodies[i]);
    if (diff.empty()) continue;
    patches.push_back(
        {bodies.size() > 1 ? fmt::format("{} (mail {})", file, i + 1) : file, std::move(diff)});
  }
  if (patches.empty())
    throw Error("{} holds no unified diff; make one with git diff or diff -u", name);
  return patches;
}

std::vector<UserPatch> read_patches(const Strings& files) {
  std::vector<UserPatch> patches;
  for (const std::string& file : files) {
    std::ranges::move(parse_patches(file, read_input(file, kLargestPatch)),
                      std::back_inserter(patches));
    if (patches.size() > kMostPatches) throw Error("the limit is {} patches", kMostPatches);
  }
  return patches;
}

}  // namespace rdmalab
