// SPDX-License-Identifier: GPL-2.0
#include "series/edited_files.h"

#include "base/step.h"

namespace rdmalab {
namespace {

constexpr size_t kMostEditedFiles = 10'000;
constexpr size_t kMostEditedBytes = 256 << 20;

const Strings kTopFolders = words(
    "arch block certs crypto drivers fs include init io_uring ipc kernel lib mm net rust "
    "scripts security sound usr virt");

bool is_kernel_source(const fs::path& file) {
  static const Strings kEndings = words(".c .h .S .asn1 .awk .inc .lds .pl .rs .sh .tbl");
  return !file.filename().native().starts_with('.') && !is_backup(file) &&
         (contains(kEndings, file.extension().native()) ||
          contains(words("Makefile Kbuild Kconfig"), file.stem().native()));
}

}  // namespace

bool is_backup(const fs::path& file) {
  return file.native().ends_with('~') ||
         contains(words(".bak .old .orig .rej"), file.extension().native());
}

std::shared_ptr<const EditedFiles> read_edited_files(const fs::path& folder) {
  if (!is_folder(folder)) throw Error("--source {}: no such folder", folder.string());
  // It differs from the named kernel for other reasons too, so its edits cannot be told.
  if (fs::exists(folder / "Kconfig") && fs::exists(folder / "init/main.c")) {
    throw Error(
        "--source {}: it is a whole tree; boot it with -k, or give its changes to --patch, as in "
        "\"git diff BASE | rdmalab test --patch -\"",
        folder.string());
  }
  auto files = std::make_shared<EditedFiles>();
  Strings others;
  size_t bytes = 0;
  for (const std::string& top : kTopFolders) {
    if (!is_folder(folder / top)) continue;
    for (const fs::path& below : sources_below(folder / top, kMostEditedFiles)) {
      const fs::path path = top / below;
      if (!is_kernel_source(path) || is_folder(folder / path)) {
        if (!path.filename().native().starts_with('.')) others.push_back(path);
        continue;
      }
      bytes += ((*files)[path] = read_input(folder / path, kMostEditedBytes)).size();
      if (files->size() > kMostEditedFiles || bytes > kMostEditedBytes) {
        throw Error("--source {}: the limit is {} files and {} MiB", folder.string(),
                    kMostEditedFiles, kMostEditedBytes >> 20);
      }
    }
  }
  if (files->empty()) {
    throw Error(
        "--source {}: it has no source at a kernel tree's paths; name the folder that has, for "
        "example, drivers/infiniband/sw/rxe",
        folder.string());
  }
  if (!others.empty()) {
    progress(fmt::format("--source passes over {}{}: that is no source file", others[0],
                         others.size() > 1 ? fmt::format(" and {} more", others.size() - 1) : ""));
  }
  return files;
}

}  // namespace rdmalab
