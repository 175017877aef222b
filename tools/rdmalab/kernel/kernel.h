// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <memory>

#include "util/cache.h"

namespace rdmalab {

// A kernel that rdmalab knows by name. All come from Debian.
struct KernelSpec {
  std::string name;
  std::string series;  // as in the package name linux-source-6.1
  std::string suite;   // empty for the machine's own
  Strings fragments;   // of qemu/config to compile it with; empty for Debian's own binary
  std::string summary;
};

const std::vector<KernelSpec>& known_kernels();
Strings known_kernel_names();
const KernelSpec* find_known_kernel(const std::string& name);

// A kernel that is ready to build modules for, and to boot.
struct Kernel {
  std::string name;     // as the user gave it
  std::string release;  // uname -r
  std::string lineage;  // the same for every build of one tree
  std::string key;      // differs between builds
  fs::path image;
  fs::path headers;
  fs::path source;                // at least the RDMA folders
  fs::path modules;               // holds kernel/ and modules.builtin
  std::shared_ptr<Fd> lock = {};  // keeps a tree's build as it is while this run needs it

  // The bzImage, where `image` is the vmlinux from it.
  fs::path packed_image() const;
  // Whether `option`, such as "KUNIT", is y or m.
  bool has(const std::string& option) const;
};

// Whether `name` can only be the path of a tree.
bool is_tree(const std::string& name);
// Throws unless `name` is a known kernel, "running" or the path of a Linux tree.
void check_kernel_name(const std::string& name);
// Downloads and builds whatever is not yet cached. `source` is for "running".
Kernel obtain_kernel(Cache& cache, const std::string& name, const fs::path& source = {});
std::optional<Kernel> cached_kernel(Cache& cache, const KernelSpec& spec);
// The RDMA folders of a kernel's source, without building it.
fs::path obtain_source(Cache& cache, const std::string& name);
// Throws unless `tree` is Linux with an RDMA stack that is new enough.
void check_source(const fs::path& tree);

}  // namespace rdmalab
