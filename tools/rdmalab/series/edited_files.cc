// SPDX-License-Identifier: GPL-2.0
#include "series/edited_files.h"

#include "base/step.h"

namespace rdmalab {
namespace {

constexpr size_t kMostEditedFiles = 10'000;
constexpr size_t kMostEditedBytes = 256 << 20;

const Strings kTopFolders =
    words("arch block crypto drivers fs include init io_uring ipc kernel lib mm net security virt");
// Of a whole tree. All the rest differs from the named kernel's for reasons other than edits.
const Strings kRdmaFolders = {"drivers/infiniband", "include/rdma", "include/uapi/rdma"};

bool is_kernel_source(const fs::path& file) {
  const std::string name = file.filename();
  return !name.starts_with('.') &&
         (contains(Strings{".c", ".h", ".S"}, file.extension().native()) ||
          contains(Strings{"Makefile", "Kbuild", "Kconfig"}, name));
}

}  // namespace

std::shared_ptr<const EditedFiles> read_edited_files(const fs::path& folder) {
  if (!is_folder(folder)) throw Error("--source {}: no such folder", folder.string());
  const bool whole = fs::exists(folder / "Kconfig") && fs::exists(folder / "init/main.c");
  if (whole) {
    progress(fmt::format("{} is a whole tree, so --source takes only {}; -k takes all of it",
                         folder.string(), join(kRdmaFolders, ", ")));
  }
  auto files = std::make_shared<EditedFiles>();
  Strings others;
  size_t bytes = 0;
  for (const std::string& top : whole ? kRdmaFolders : kTopFolders) {
    if (!is_folder(folder / top)) continue;
    for (const fs::path& below : sources_below(folder / top, kMostEditedFiles)) {
      const fs::path path = top / below;
      if (!is_kernel_source(path) || is_folder(folder / path)) {
        if (!whole && !path.filename().native().starts_with('.')) others.push_back(path);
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
