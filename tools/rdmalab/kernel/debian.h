// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/apt.h"
#include "kernel/kernel.h"

namespace rdmalab {

// The packages of the newest generic kernel whose image, headers and source all have one version.
// The headers come first.
std::vector<Package> choose_kernel_packages(const std::vector<Package>& offered,
                                            const std::string& series);

// Both leave release, image, headers, source and lib/modules in the folder.
void unpack_debian_kernel(const KernelSpec& spec, const Cache::Workplace& place);
void compile_debian_kernel(const KernelSpec& spec, const Cache::Workplace& place);

// The RDMA folders of the source package, by default its newest version.
fs::path debian_source(Cache& cache, const KernelSpec& spec, const std::string& version = {});

}  // namespace rdmalab
