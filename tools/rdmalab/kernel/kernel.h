// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <memory>

#include "base/cache.h"
#include "kernel/kbuild.h"

namespace rdmalab {

// A kernel as a user names it.
struct KernelName {
  std::string name;
  const Architecture* arch = &host_architecture();
  std::string source = {};    // --ksrc, for a kernel that comes without its source
  std::string revision = {};  // for a git tree: this in place of its files
  fs::path objects = {};      // a folder of git objects, if the tree itself lacks that revision
  Additions additions = {};
  // For a tree: it is only prepared for modules, with its .config as it is, and has no image.
  bool headers_only = false;
  bool debug = false;  // its source, with the checkers and every upper layer

  // The same for all names of one kernel.
  std::string identity() const;
};

// A kernel to build modules for, and to boot.
struct Kernel {
  std::string name = {};  // as the user gave it
  const Architecture* arch = &host_architecture();
  std::string release = {};  // uname -r
  std::string lineage = {};  // the same for every build of one tree
  std::string key = {};      // differs between builds
  fs::path image = {};
  fs::path headers = {};
  std::string config = {};  // the text of their .config
  fs::path source = {};     // at least the RDMA folders
  fs::path modules = {};    // holds kernel/ and modules.builtin
  fs::path tarball = {};    // of the whole source, if `source` is only a part
  // That of a tree's build, which stays as it is while this run has it
  std::shared_ptr<Cache::BuildDir> workspace = {};

  // Takes the release, the image, the options and the modules from a folder as install_kernel()
  // leaves it.
  Kernel installed_in(const fs::path& folder) const;
  // The distribution's image, where `image` is unpacked from that.
  fs::path packed_image() const;
  // That of its source, such as 6.1.176, which a distribution's release need not show.
  std::string version() const;
  // Whether `option`, such as "KUNIT", is y or m.
  bool has(const std::string& option) const;
};

// A place that kernels come from. Each has a file, and a row in kernel.cc.
struct KernelSource {
  bool (*has)(const std::string& name);
  // Throws if the name cannot work. Returns the groups of tools/packages that obtain() will need.
  Strings (*check)(Cache& cache, const KernelName& kernel);
  // Downloads and builds whatever is not yet cached. A tree still needs compile_tree().
  Kernel (*obtain)(Cache& cache, const KernelName& kernel);
};

extern const KernelSource kDebian, kRunning, kPackages, kTree, kDebianVersion;
inline constexpr const char* kRunningKernel = "running";

// For a source whose kernel comes finished. Throws if the user has asked for options.
void refuse_options(const KernelName& kernel);

// Throws if there is none, or if it does not take the other parts of the name.
const KernelSource& source_of(const KernelName& kernel);
bool is_tree(const std::string& name);

// All of the kernel's source, which may have to be unpacked first.
fs::path whole_source(Cache& cache, const Kernel& kernel);

// Throws unless `tree` is Linux with an RDMA stack that is new enough.
void check_source(const fs::path& tree);

}  // namespace rdmalab
