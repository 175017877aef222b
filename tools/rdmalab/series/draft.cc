// SPDX-License-Identifier: GPL-2.0
#include "series/backport.h"

namespace rdmalab {

std::string commit_patch(const Git& git, const Patch& patch, const std::string& parent,
                         bool sign_off) {
  std::string message = patch.message;
  if (sign_off) message += fmt::format("\nSigned-off-by: {}\n", git.committer());
  return git.run({"commit-tree", "-p", parent, git.run({"write-tree"})}, message);
}

Draft::Draft(const Git& git, bool keep_objects)
    : git_(git.with("GIT_INDEX_FILE", scratch_.path() / "index")), tip_(git.head()) {
  if (!keep_objects) git_ = git_.writing_to(scratch_.path() / "objects");
  git_.run({"read-tree", tip_});
  Strings list = {"ls-files", "-z", "--"};
  append(list, staged_folders());
  git_.run({"-c", "core.autocrlf=false", "checkout-index", "-z", "--stdin",
            "--prefix=" + (folder_ / "").string()},
           git_.run(list));
}

void Draft::commit(const Patch& patch, bool sign_off) {
  std::string files;
  for (const fs::path& file : files_below(folder_)) files += file.string() + '\0';
  git_.run({"--git-dir", git_.run({"rev-parse", "--absolute-git-dir"}), "-C", folder_,
            "--work-tree", folder_, "update-index", "--add", "-z", "--stdin"},
           files);
  tip_ = commit_patch(git_, patch, tip_, sign_off);
}

}  // namespace rdmalab
