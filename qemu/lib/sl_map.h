// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lib/guest.h"

namespace rdmalab::test {

// The service_level_map of a device's first port. It is emptied when this goes.
class SlMap {
 public:
  explicit SlMap(const std::string& device = device_name())
      : folder_("/sys/kernel/config/rdma_cm/" + device) {
    fs::create_directory(folder_);
  }
  SlMap(const SlMap&) = delete;
  SlMap& operator=(const SlMap&) = delete;
  ~SlMap() {
    if (access(file().c_str(), W_OK) == 0) set("\n");
    rmdir(folder_.c_str());
  }

  Errno set(const std::string& text) const { return try_write(file(), text); }
  std::string text() const { return read_file(file()); }

 private:
  fs::path file() const { return folder_ / "ports/1/service_level_map"; }

  fs::path folder_;
};

}  // namespace rdmalab::test
