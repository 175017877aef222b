// SPDX-License-Identifier: GPL-2.0
// Roots for a guest other than the host's own.
#pragma once

#include "base/cache.h"
#include "kernel/architecture.h"

namespace rdmalab {

// A root's name is empty for the host's, the path of a folder, or this and a suite.
inline constexpr std::string_view kDebianRoot = "debian:";

inline bool is_debian_root(const std::string& name) {
  return name.starts_with(kDebianRoot);
}

// The host's, or for another architecture one of Debian's with all that our programs need.
std::string usual_root(const Architecture& arch);

// Throws if the name cannot work. Returns the groups of tools/packages that it needs.
Strings check_root(const std::string& name, const Architecture& arch);

// Its folder, which is empty for the host's. One of Debian's is made once, with the RDMA tools and
// `packages`.
fs::path root_folder(Cache& cache, const Architecture& arch, const std::string& name,
                     const Strings& packages);

}  // namespace rdmalab
