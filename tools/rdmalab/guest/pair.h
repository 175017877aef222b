// SPDX-License-Identifier: GPL-2.0
// Two guests with a private link between them.
#pragma once

#include "guest/guest.h"

namespace rdmalab {

// A Unix socket for QEMU at each end. It must outlast the guests.
class Cable {
 public:
  // The frames go to the file `capture` too, unless that is empty.
  explicit Cable(const fs::path& capture);

  Plug end(unsigned rank) const;

 private:
  std::array<Fd, 2> ends_;
  Fd capture_;
};

// Runs a job in each guest at once. Both stay up until both have ended. The outcome is the worse
// one, and a job that fails gives the other only a little longer.
Outcome run_in_both(const std::array<Guest*, 2>& guests, const std::array<Job, 2>& jobs,
                    std::chrono::seconds limit);

}  // namespace rdmalab
