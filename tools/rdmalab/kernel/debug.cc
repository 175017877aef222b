// SPDX-License-Identifier: GPL-2.0
#include "kernel/debug.h"

#include "base/install.h"
#include "kernel/debian.h"

namespace rdmalab {

Kernel obtain_debug_kernel(Cache& cache, KernelName& name) {
  if (is_tree(name.name)) return kTree.obtain(cache, name);
  const DebianKernel* named = find_debian_kernel(name.name);
  DebianKernel spec = named != nullptr ? *named : DebianKernel();
  if (!name.name.ends_with(kDebugEnding)) spec.name = name.name + kDebugEnding;
  spec.fragments = kDebugFragments;
  if (named == nullptr) {
    const KernelName usual{name.name, name.arch, name.source};
    const Kernel finished = source_of(usual).obtain(cache, usual);
    if (finished.tarball.empty()) {
      name.name = finished.source;
      name.source.clear();
      source_of(name).check(cache, name);
      install::require({"kernel"});
      return kTree.obtain(cache, name);
    }
    spec.name = finished.key + kDebugEnding;
    spec.tarball = finished.tarball;
  }
  if (!cached_kernel(cache, spec, name)) install::require({"kernel"});
  Kernel kernel = obtain_debian_kernel(cache, spec, name);
  if (named == nullptr) kernel.name = name.name + kDebugEnding;
  return kernel;
}

}  // namespace rdmalab
