// SPDX-License-Identifier: GPL-2.0
// Our programs that run in guests, and the libraries that they need there.
#pragma once

#include "base/cache.h"
#include "kernel/architecture.h"

namespace rdmalab {

// A helper such as "agent", and the tool itself. For another architecture than the host's they are
// compiled in the cache.
fs::path guest_helper(const Architecture& arch, const std::string& name);
fs::path guest_tool(const Architecture& arch);

// Ours, and then those that the user's environment names.
Strings workload_tables();

// The loader and the libraries of a program for guests: by their paths there, those on the host.
std::map<fs::path, fs::path> libraries_of(const Architecture& arch, const fs::path& program);

// Where a guest with another root has the host's.
inline constexpr const char* kHostInGuest = "/run/rdmalab/host";

// Copies of programs that take their loader and libraries from there, by the originals' paths.
std::map<std::string, std::string> portable_copies(Cache& cache, const Architecture& arch,
                                                   const Strings& programs);

}  // namespace rdmalab
