// SPDX-License-Identifier: GPL-2.0
// What the storage workloads share.
#pragma once

#include "workloads/workload.h"

namespace rdmalab::test {

// A file in memory for a target to serve, which goes at the end.
fs::path backing_file(Setup& setup);
// The same as unit 0 of a SCSI target, whose folder in configfs is `name` below `top`. `configure`
// sees the folder of its portal group before that is enabled.
void serve_scsi(Setup& setup, const fs::path& top, const std::string& name,
                const std::function<void(const fs::path&)>& configure);

// Writes and reads in many sizes, past the page cache.
void exercise(const fs::path& file, unsigned seed);

// The disk that an initiator adds from now on.
class NewDisk {
 public:
  // Waits for it, exercises it, and throws unless the data has reached the backing file by RC QPs.
  void use(unsigned seed);
  // The same, and throws unless the target refuses a read past the end. Then it ends `setup`,
  // and waits for the end of both.
  void use_scsi_and_end(Setup& setup);
  // Waits until it and those QPs are gone.
  void await_end(bool with_qps = true) const;

  std::string name;

 private:
  static Strings disks();
  void read_past_the_end() const;

  Strings others_ = disks();
  size_t other_qps_ = rc_qps();
};

}  // namespace rdmalab::test
