// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/boot.h"
#include "guest/source_lines.h"

namespace rdmalab {

struct GuestOptions {
  std::string fabric = "roce";
  uint64_t memory_mib = 1024;
  std::vector<fs::path> writable = {};
  std::vector<fs::path> visible = {};  // host paths to show even below /tmp
  bool cold = false;
  Subnet subnet = {};
  std::optional<Plug> plug = {};
  fs::path debugger = {};  // a socket for gdb
  bool count_instructions = false;
  bool plain = false;
  size_t guests_at_once = 1;  // that share the host's cores, with this one
};

// A running kernel with an active RDMA device, whose root is the host's.
class Guest {
 public:
  Guest(Cache& cache, const ModuleSet& set, const GuestOptions& options);

  // Does `work`, whose result is a status, within `limit`, and then hears what the kernel says.
  Outcome watch(std::chrono::seconds limit, const std::function<int()>& work);
  // The same for work without a status. Throws GuestFailure if it breaks the guest.
  void set_up(std::chrono::seconds limit, const std::function<void()>& work);
  // Both streams of a command that must succeed.
  std::string output_of(const Strings& argv, std::chrono::seconds limit);
  // On a kernel with kmemleak, a leak is a fault. Others have none to report.
  Outcome scan_for_leaks();
  // `outcome`, unless the kernel has reported a fault since, or leaks.
  Outcome conclude(const Outcome& outcome);
  // Makes watch() time out, from another thread. Zero takes that back.
  void abandon_after(std::chrono::seconds limit) { link_->abandon_after(limit); }
  void wait_for_debugger();

  // These belong inside watch().
  int run(Job job);
  // The same with both output streams appended to `output`.
  int run(const Strings& argv, std::string& output);
  void load(const Strings& modules);
  void add_device(const std::string& shape);
  void write(const fs::path& file, const std::string& content);

  Console& console() { return link_->console(); }

 private:
  std::string blocked_tasks();

  ModuleSet set_;
  Strings variables_;
  DebugFiles debug_files_;
  fs::path debugger_;
  fs::path folder_ = fs::current_path();
  std::unique_ptr<Link> link_;
  uint64_t taint_ = 0;
};

}  // namespace rdmalab
