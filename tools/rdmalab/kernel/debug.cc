// SPDX-License-Identifier: GPL-2.0
#include "kernel/debug.h"

#include "base/install.h"
#include "kernel/debian.h"

namespace rdmalab {

Kernel obtain_debug_kernel(Cache& cache, KernelName& name) {
  if (is_tree(name.name)) return kTree.obtain(cache, name);
  KernelName usual{name.name, name.arch, name.source};
  if (find_debian_kernel(name.name) != nullptr)
    usual.name = name.name.substr(0, name.name.rfind(kDebugEnding));
  const DebianKernel* named = find_debian_kernel(usual.name);
  DebianKernel spec = named != nullptr ? *named : DebianKernel();
  spec.name = usual.name + kDebugEnding;
  spec.fragments = kDebugFragments;
  // It has the very source of the finished kernel, though the mirror may have a newer.
  if (named == nullptr || (named->fragments.empty() && !cached_kernel(cache, spec, name))) {
    const Kernel finished = source_of(usual).obtain(cache, usual);
    if (finished.tarball.empty()) {
      name.name = finished.source;
      name.source.clear();
      source_of(name).check(cache, name);
      install::require({"kernel"});
      return kTree.obtain(cache, name);
    }
    if (named == nullptr) spec.name = finished.key + kDebugEnding;
    spec.tarball = finished.tarball;
  }
  if (!cached_kernel(cache, spec, name)) install::require({"kernel"});
  Kernel kernel = obtain_debian_kernel(cache, spec, name);
  kernel.name = usual.name + kDebugEnding;
  return kernel;
}

}  // namespace rdmalab
