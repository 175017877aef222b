// SPDX-License-Identifier: GPL-2.0
// What the storage workloads share.
#pragma once

#include "workloads/workload.h"

namespace rdmalab::test {

// A file in memory for a target to serve, which goes at the end.
fs::path backing_file(Setup& setup);
// The same as a device of the kernel's SCSI target. Returns its folder in configfs.
fs::path scsi_backing(Setup& setup);

// Writes and reads in many sizes, past the page cache.
void exercise(const fs::path& file, unsigned seed);

// The disk that an initiator adds from now on.
class NewDisk {
 public:
  // Waits for it, exercises it, and throws unless the data has reached the backing file by RC QPs.
  void use(unsigned seed);
  // Of a SCSI disk. Throws unless the target refuses that, with its reason.
  void read_past_the_end() const;
  // Waits until it and those QPs are gone.
  void await_end() const;

  std::string name;

 private:
  static Strings disks();

  Strings others_ = disks();
  size_t other_qps_ = rc_qps();
};

}  // namespace rdmalab::test
