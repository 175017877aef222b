// SPDX-License-Identifier: GPL-2.0
#include "guest/initramfs.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace rdmalab {
namespace {

void pad(std::string& archive) {
  archive.resize((archive.size() + 3) / 4 * 4, '\0');
}

// The "newc" format: inode, mode, uid, gid, links, time, size, four device numbers, name, checksum.
void add_entry(std::string& archive, const std::string& name, mode_t type,
               const std::string& content) {
  archive +=
      fmt::format("070701{:08x}{:08x}{:016x}{:08x}{:08x}{:08x}{:032x}{:08x}{:08x}", archive.size(),
                  type | 0755, 0, 1, 0, content.size(), 0, name.size() + 1, 0);
  archive += name + '\0';
  pad(archive);
  archive += content;
  pad(archive);
}

}  // namespace

std::string make_initramfs(const std::map<std::string, std::string>& files) {
  std::string archive;
  for (const auto& [name, content] : files) {
    for (size_t slash = name.find('/'); slash != std::string::npos;
         slash = name.find('/', slash + 1)) {
      add_entry(archive, name.substr(0, slash), S_IFDIR, "");
    }
    add_entry(archive, name, S_IFREG, content);
  }
  add_entry(archive, "TRAILER!!!", 0, "");
  return archive;
}

}  // namespace rdmalab
