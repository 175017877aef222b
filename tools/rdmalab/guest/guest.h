// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/boot.h"

namespace rdmalab {

struct GuestOptions {
  std::string fabric = "roce";
  uint64_t memory_mib = 1024;
  std::vector<fs::path> writable = {};
  std::vector<fs::path> visible = {};  // host paths to show even below /tmp
  bool cold = false;
};

// A running kernel with an active RDMA device, whose root is the host's.
class Guest {
 public:
  Guest(Cache& cache, const ModuleSet& set, const GuestOptions& options);

  // Does `work`, whose result is a status, within `limit`, and then hears what the kernel says.
  Outcome watch(std::chrono::seconds limit, const std::function<int()>& work);
  // On a kernel with kmemleak, a leak is a fault. Others have none to report.
  Outcome scan_for_leaks();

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
  Fabric fabric_;
  fs::path folder_ = fs::current_path();
  std::unique_ptr<Link> link_;
  uint64_t taint_ = 0;
};

}  // namespace rdmalab
