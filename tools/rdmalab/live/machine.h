// SPDX-License-Identifier: GPL-2.0
// The running kernel's RDMA modules and their clients, and replacing those modules.
#pragma once

#include "base/json.h"
#include "base/kmod.h"

namespace rdmalab {

std::string running_release();
// /lib/modules/RELEASE
fs::path running_modules();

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

// Throws if the kernel would not load `files`. Changes nothing.
void check_loadable(const ModuleFiles& files);

// Unloads the stack and loads `files`, keeping parameters and rxe and siw devices. It refuses
// beforehand if the stack is in use, and puts back what was there if a step fails. It records
// `undo` as what "rdmalab unload" returns to.
void swap_stack(const ModuleFiles& files, const ModuleFiles& undo);

// These two need that lock.
Fd lock_machine();
void load_ours(ModuleFiles files);
void unload_ours();

// journal.cc keeps what it takes to undo "rdmalab load". That is written before the first module is
// touched, so that the tool can be killed at any point.

// What a swap carries from one set of modules to the next.
struct Settings {
  std::map<std::string, std::string> parameters;  // by module
  std::vector<SoftLink> links;
};

inline const fs::path kBefore = fs::path(kLoadState) / "before";
// The modules that were loaded before ours. Nothing if there is no record.
std::optional<ModuleFiles> recorded_modules();
void record_modules(const ModuleFiles& files);

// Those of a swap that began and has not ended.
std::optional<Settings> unfinished_swap();
void begin_swap(const Settings& settings);
void end_swap();

inline constexpr const char* kClientsFile = "/sys/kernel/debug/ib_core/clients";

// What came of offering each device to each client, as "clients --json" has it.
Json parse_clients(const std::string& text);

// Devices down, clients across.
std::vector<Strings> clients_table(const Json& decisions);

}  // namespace rdmalab
