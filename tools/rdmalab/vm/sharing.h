// SPDX-License-Identifier: GPL-2.0
// The ways in which the host's files reach a guest.
#pragma once

#include <list>

#include "kernel/kernel.h"
#include "vm/file_server.h"

namespace rdmalab {

// What one QEMU needs of us for its shares.
struct Shares {
  std::list<FileServer> servers;
  std::vector<Fd> files;  // to inherit
};

struct Sharing {
  std::string type;  // of the file system
  Strings options;   // that a kernel needs for it
  Strings modules;
  // QEMU's arguments for a folder. Share 0 is the host's root, which no guest can write.
  Strings (*attach)(size_t share, const fs::path& folder, const std::string& bus, Shares& shares);
};

// The first that the kernel has, unless RDMALAB_FILES names one.
const Sharing& sharing_for(const Kernel& kernel);

// A path as the value of one of QEMU's options.
inline std::string option_value(const fs::path& path) {
  return replace_all(path, ",", ",,");
}

}  // namespace rdmalab
