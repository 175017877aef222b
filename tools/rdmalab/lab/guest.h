// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/leg.h"
#include "vm/debug.h"
#include "vm/outcome.h"

namespace rdmalab {

// A guest with an active device, that has not yet seen the host's files. So nothing in it is
// particular to one run, and it comes from a snapshot where there is one.
std::unique_ptr<Channel> boot(Cache& cache, const Leg& leg, const ModuleSet& set,
                              const FabricPlan& fabric);

// Loads `wanted`, names or paths, and what they need. Passes over what the guest has loaded.
void load_modules(Channel& channel, const ModuleSet& set, const Strings& wanted);

// A running kernel with an active RDMA device, whose root is the host's.
class Guest {
 public:
  Guest(Cache& cache, const Leg& leg, const ModuleSet& set);

  // Does `work`, whose result is a status, within `limit`, and then hears what the kernel says.
  Outcome watch(std::chrono::seconds limit, const std::function<int()>& work);
  // The standard output of a command that must succeed.
  std::string output_of(const Strings& argv, std::chrono::seconds limit);
  // On a kernel with kmemleak, a leak is a fault. Others have none to report.
  Outcome scan_for_leaks();
  // `outcome`, unless the kernel has reported a fault since, or leaks.
  Outcome conclude(const Outcome& outcome);
  void wait_for_debugger();

  // These belong inside watch().
  int run(Job job);
  void load(const Strings& modules);
  Channel& channel() { return *channel_; }

 private:
  std::string blocked_tasks();

  ModuleSet set_;
  Strings variables_;
  DebugFiles debug_files_;
  fs::path debugger_;
  fs::path folder_ = fs::current_path();
  std::unique_ptr<Channel> channel_;
  uint64_t taint_ = 0;
};

// Appends to `text`, up to a limit.
Job::Sink keep_in(std::string& text);

}  // namespace rdmalab
