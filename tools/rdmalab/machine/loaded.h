// SPDX-License-Identifier: GPL-2.0
// What the running kernel has loaded.
#pragma once

#include "modules/abi.h"

namespace rdmalab {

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

// Those of stack_modules() that are loaded.
std::vector<LoadedModule> loaded_stack();

// What keeps the stack from being unloaded: other modules and processes, in words.
Strings stack_holders();

// An rxe or siw device. Unloading its driver deletes it.
struct SoftLink {
  std::string name, driver, netdev;
};

std::vector<SoftLink> soft_links();

}  // namespace rdmalab
