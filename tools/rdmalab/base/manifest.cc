// SPDX-License-Identifier: GPL-2.0
#include "base/manifest.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/hash.h"

namespace rdmalab {
namespace {

std::string digest_of(const fs::path& file) {
  return (fs::is_symlink(file) ? Hash().add(fs::read_symlink(file).native())
                               : Hash().add_file(file))
      .hex();
}

// Each field ends in a null byte.
const char* take_field(std::string_view& manifest) {
  const char* field = manifest.data();
  manifest.remove_prefix(manifest.find('\0') + 1);
  return field;
}

}  // namespace

std::string make_manifest(const fs::path& folder) {
  std::string manifest;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    struct stat status {};
    checked(lstat(entry.path().c_str(), &status), entry.path());
    if (S_ISDIR(status.st_mode)) continue;
    manifest +=
        fmt::format("{1}{0}{2}{0}{3}{0}", '\0', entry.path().c_str() + folder.native().size() + 1,
                    status.st_size, digest_of(entry.path()));
  }
  return manifest + Hash().add(manifest).hex();
}

bool matches_manifest(const fs::path& folder, std::string_view manifest, const timespec& checked) {
  const std::string_view seal = manifest.substr(manifest.rfind('\0') + 1);
  manifest.remove_suffix(seal.size());
  if (Hash().add(manifest).hex() != seal) return false;

  const Fd top = open_file(folder, O_RDONLY);
  while (!manifest.empty()) {
    const char* name = take_field(manifest);
    const char* size = take_field(manifest);
    const char* digest = take_field(manifest);
    struct stat now {};
    if (fstatat(top.get(), name, &now, AT_SYMLINK_NOFOLLOW) != 0 ||
        parse_integer(size) != now.st_size)
      return false;
    const bool changed = std::tie(now.st_ctim.tv_sec, now.st_ctim.tv_nsec) >=
                         std::tie(checked.tv_sec, checked.tv_nsec);
    if (changed && digest_of(folder / name) != digest) return false;
  }
  return true;
}

}  // namespace rdmalab
