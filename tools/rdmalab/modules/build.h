// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kernel.h"
#include "series/series.h"

namespace rdmalab {

// All that decides what a module set is. It is complete before any work begins, and no work changes
// it.
struct Build {
  KernelName kernel;
  Series series = {};
  bool allow_abi_change = false;
  bool allow_unbuilt = false;     // the configuration may leave out some of the changed files
  bool for_gdb = false;           // with full debug information
  bool for_hardware = false;      // its users have devices that no guest has
  bool without_lab = false;       // no guest will boot it, so it lacks the lab's own modules
  bool is_only_compared = false;  // so it is no error if a module could not be loaded
  // More flags for the compiler, by the paths of .c files in a kernel tree. Their modules are
  // built.
  std::map<std::string, std::string> file_flags = {};
  // So that two that are compared are built alike: more modules to build, by their paths without
  // ".ko", and whether the kernel is built too.
  std::set<std::string> rebuilt = {};
  bool own_kernel = false;
  bool missing_layers = false;  // it has the upper layers that the kernel was built without
  // The lines by which it differs from this series get counters, so it must stay in the lab.
  std::optional<Series> counted_against = {};
  // With a value it can be disturbed, and those .c files of a kernel tree get hooks for that.
  std::optional<std::set<std::string>> hooked = {};
  Strings modules = {};  // users' Kbuild folders, which are built on top and have keys of their own

  const Architecture& arch() const { return *kernel.arch; }
  void count_changes() { counted_against = Series{series.stock, series.omit}; }
  // For a command that boots nothing. Any other kernel has one set for that and for its guests.
  void keep_from_guests() { without_lab = kernel.name == kRunningKernel; }
  // Of its set in the cache. `obtained` is what `kernel` names today.
  std::string key(const Kernel& obtained) const;
};

}  // namespace rdmalab
