// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kernel.h"
#include "modules/user_patch.h"

namespace rdmalab {

struct SetOptions {
  bool stock = false;
  bool allow_abi_change = false;
  Strings omit = {};  // our patches to leave out, by name
  std::vector<UserPatch> patches = {};
};

// The modules that a guest gets: the kernel's own, with those that we built in place of their
// twins.
struct ModuleSet {
  Kernel kernel;
  std::string key;
  fs::path folder;
  bool stock = false;

  // What a guest sees as /lib/modules/RELEASE.
  fs::path tree() const { return folder / "lib/modules" / kernel.release; }
  // The RDMA stack, as users install it.
  fs::path shipped() const { return tree() / "updates/rdma"; }
  fs::path lab_modules() const { return tree() / "updates/lab"; }
  // Every module that we built, with its debug information.
  fs::path unstripped() const { return folder / "unstripped"; }
  fs::path headers() const { return folder / "include"; }
  fs::path symbols() const { return folder / "Module.symvers"; }
  // Those of ours that the kernel's source lacked.
  Strings added_patches() const { return words(read_file(folder / "applied")); }
};

ModuleSet obtain_module_set(Cache& cache, const Kernel& kernel, const SetOptions& options);

// The .ko files that Kbuild built in `folder`, in the order of its Makefiles.
std::vector<fs::path> built_modules(const fs::path& folder);

}  // namespace rdmalab
