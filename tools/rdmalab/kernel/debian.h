// SPDX-License-Identifier: GPL-2.0
// The kernels that come from Debian's archive.
#pragma once

#include "kernel/apt.h"
#include "kernel/kernel.h"

namespace rdmalab {

// The release whose kernels have names of their own, on any machine.
inline constexpr const char* kImagesRelease = "bookworm";

struct DebianKernel {
  std::string name;
  std::string series;     // as in the package name linux-source-6.1
  std::string suite;      // as Apt takes it
  std::string fragments;  // empty for Debian's own binary; those before "base" are only wishes
  std::string summary;
  std::string version = {};  // of its packages; empty for the newest
  fs::path tarball = {};     // its source, in place of a package's
};

inline constexpr const char* kDebugEnding = "-debug";
inline constexpr const char* kDebugFragments = "small debug upper mlx5 base checkers";

// The first is the default.
const std::vector<DebianKernel>& debian_kernels();
const DebianKernel* find_debian_kernel(const std::string& name);
// Of `name` these take only the architecture and the additions.
std::optional<Kernel> cached_kernel(Cache& cache, const DebianKernel& spec,
                                    const KernelName& name = {});

Kernel obtain_debian_kernel(Cache& cache, const DebianKernel& spec, const KernelName& name);

// Whether a package is that of the headers of the usual flavour.
bool is_generic_headers(const std::string& name, const std::string& series,
                        const Architecture& arch);
// The packages of the newest generic kernel whose image, headers and source all have one version.
// The headers come first.
std::vector<Package> choose_kernel_packages(const std::vector<Package>& offered,
                                            const std::string& series, const Architecture& arch);

// What staging, the linters and a backport's tests read of a source tree.
Strings rdma_source();
// Beside the folder of a package's source.
inline constexpr const char* kTarball = "source.tar.xz";
// By default all of it.
void unpack_source(Step& step, const fs::path& tarball, const fs::path& folder,
                   const Strings& members = {});

// The RDMA folders of the source package, by default its newest version.
fs::path debian_source(Cache& cache, const DebianKernel& spec, const std::string& version = {});

}  // namespace rdmalab
