// SPDX-License-Identifier: GPL-2.0
// Roots for a guest other than the host's own.
#pragma once

#include "base/cache.h"

namespace rdmalab {

// A root's name is empty for the host's, the path of a folder, or this and a suite.
inline constexpr std::string_view kDebianRoot = "debian:";

inline bool is_debian_root(const std::string& name) {
  return name.starts_with(kDebianRoot);
}

// Throws if the name cannot work. Returns the groups of tools/packages that it needs.
Strings check_root(const std::string& name);

// Its folder, which is empty for the host's. One of Debian's is made once, with the RDMA tools and
// `packages`.
fs::path root_folder(Cache& cache, const std::string& name, const Strings& packages);

// Where a guest with another root has the host's.
inline constexpr const char* kHostInGuest = "/run/rdmalab/host";

// Copies of programs that take their loader and libraries from there, by the originals' paths.
std::map<std::string, std::string> portable_copies(Cache& cache, const Strings& programs);

// The loader and the libraries of a program, as ldd has them.
Strings libraries_of(const fs::path& program);

}  // namespace rdmalab
