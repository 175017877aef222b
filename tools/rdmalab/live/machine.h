// SPDX-License-Identifier: GPL-2.0
// The running kernel's RDMA modules, and what uses them.
#pragma once

#include "base/kmod.h"

namespace rdmalab {

std::string running_release();
// /lib/modules/RELEASE
fs::path running_modules();
// Those of its RDMA modules that came with the kernel.
ModuleFiles stock_rdma_modules();

// Remembers the files that "rdmalab load" used, until the next boot.
inline constexpr const char* kLoadState = "/run/rdmalab";

// The modules that a set may have, each after those that it needs.
const Strings& stack_modules();

struct LoadedModule {
  std::string name;
  std::string version = {};
  fs::path file = {};  // the one with its build id; empty if none is known
  std::string parameters = {};

  bool is_ours() const { return version.ends_with("+rdmalab"); }
};

bool is_loaded(const std::string& module);
// Those of stack_modules() that are loaded.
std::vector<LoadedModule> loaded_stack();

// What keeps the stack from being unloaded: other modules and processes, in words.
Strings stack_holders();

// An rxe or siw device. Unloading its driver deletes it.
struct SoftLink {
  std::string name, driver, netdev;
};

std::vector<SoftLink> soft_links();

// A file of sysfs or procfs. Empty for one that the kernel lacks or does not show.
std::string kernel_attribute(const fs::path& path);

}  // namespace rdmalab
