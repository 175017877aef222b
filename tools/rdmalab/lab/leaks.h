// SPDX-License-Identifier: GPL-2.0
// Allocations that outlive their modules, on a kernel without kmemleak.
#pragma once

#include "vm/channel.h"

namespace rdmalab {

inline constexpr const char* kLeakWatch = "lab_leaks";

struct Leak {
  uint64_t objects, bytes;
  std::string frame;  // such as "rxe_queue_init+0x4c/0x130 [rdma_rxe]"
};

// Files of a guest
struct Allocations {
  std::string modules;                  // /proc/modules, now
  std::string objects;                  // lab_leaks' list, now
  std::string areas_before, areas_now;  // /proc/vmallocinfo, before the unloading and now
};

// Those of the `suspects` that are gone.
std::vector<Leak> leaks_in(const Allocations& seen, const Strings& suspects);

class LeakCheck {
 public:
  static bool is_possible(Channel& channel);
  // Before the modules are unloaded.
  LeakCheck(Channel& channel, Strings suspects);
  // After that. What is only on its way to being freed gets some time.
  std::vector<Leak> leaks();

 private:
  Channel& channel_;
  Strings suspects_;
  Allocations seen_;
};

// Clean if there are none.
Outcome leak_fault(const std::vector<Leak>& leaks);

}  // namespace rdmalab
