// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <fcntl.h>
#include <xxhash.h>

#include "base/files.h"

namespace rdmalab {

// The key of a cache entry: a digest of all that it is made from.
class Hash {
 public:
  Hash& add(std::string_view data) {
    state_ = XXH3_64bits_withSeed(data.data(), data.size(), state_);
    return *this;
  }

  Hash& add_all(const Strings& list) {
    for (const std::string& item : list) add(item);
    return add("");
  }

  Hash& add_file(const fs::path& path) {
    const Fd file = open_file(path, O_RDONLY);
    for (std::string part; !(part = read_some(file.get(), path)).empty();) add(part);
    return add("");
  }

  // Names and contents, wherever the folder lies.
  Hash& add_folder(const fs::path& folder) {
    for (const fs::path& file : files_below(folder)) add(file.native()).add_file(folder / file);
    return *this;
  }

  // Size and time alone, for large files that others install.
  Hash& add_identity(const fs::path& path) {
    return add(fmt::format("{} {}", fs::file_size(path),
                           fs::last_write_time(path).time_since_epoch().count()));
  }

  std::string hex() const { return fmt::format("{:016x}", state_); }

 private:
  uint64_t state_ = 0;
};

}  // namespace rdmalab
