// SPDX-License-Identifier: GPL-2.0
#include "util/hash.h"

#include <fcntl.h>
#include <xxhash.h>

#include "util/error.h"

namespace rdmalab {

Hash& Hash::add(std::string_view data) {
  state_ = XXH3_64bits_withSeed(data.data(), data.size(), state_);
  return *this;
}

Hash& Hash::add_file(const fs::path& path) {
  const Fd file = open_file(path, O_RDONLY);
  for (std::string part; !(part = read_some(file.get())).empty();) add(part);
  return add("");
}

Hash& Hash::add_folder(const fs::path& folder) {
  for (const fs::path& file : files_below(folder)) add(file.native()).add_file(folder / file);
  return *this;
}

Hash& Hash::add_identity(const fs::path& path) {
  return add(fmt::format("{} {}", fs::file_size(path),
                         fs::last_write_time(path).time_since_epoch().count()));
}

std::string Hash::hex() const {
  return fmt::format("{:016x}", state_);
}

}  // namespace rdmalab
