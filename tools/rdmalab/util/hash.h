// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <string>
#include <string_view>

#include "util/files.h"

namespace rdmalab {

// The key of a cache entry: a digest of all that it is made from.
class Hash {
 public:
  Hash& add(std::string_view data);
  Hash& add_file(const fs::path& path);
  // Names and contents, wherever the folder lies.
  Hash& add_folder(const fs::path& folder);
  // Size and time alone, for large files that others install.
  Hash& add_identity(const fs::path& path);
  std::string hex() const;

 private:
  uint64_t state_ = 0;
};

}  // namespace rdmalab
