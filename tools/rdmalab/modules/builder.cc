// SPDX-License-Identifier: GPL-2.0
#include "modules/builder.h"

#include "base/install.h"
#include "kernel/built_tree.h"
#include "kernel/debug.h"
#include "kernel/tree.h"
#include "modules/reach.h"
#include "modules/set_build.h"
#include "modules/user_module.h"

namespace rdmalab {
namespace {

void check_omissions(const Strings& names, const fs::path& source) {
  for (const std::string& name : names) {
    if (state_of(find_patch(name), source).state != PatchState::kPresent) continue;
    throw Error("--without {}: the source in {} has that change itself; revert it there", name,
                source.string());
  }
}

Kernel kernel_for(Cache& cache, const std::vector<Build>& builds) {
  KernelName name = builds.at(0).kernel;
  Kernel kernel =
      name.debug ? obtain_debug_kernel(cache, name) : source_of(name).obtain(cache, name);
  if (!is_only_configured(kernel)) return kernel;
  Strings objects;
  for (const Build& build : builds) append(objects, reached_objects(cache, kernel, build));
  return compile_tree(cache, name, kernel, objects);
}

}  // namespace

Builder::Builder(const std::vector<Build>& builds, Strings packages) {
  if (const Strings given = users_toolchain(); !given.empty())
    progress("kernels and modules are compiled with " + join(given, " "));
  for (const Build& build : builds) {
    const KernelName& name = build.kernel;
    if (build.arch().is_foreign()) packages.push_back("cross:" + build.arch().debian);
    append(packages, source_of(name).check(cache_, name));
    if (is_tree(name.name)) check_omissions(build.series.omit, source_folder(name.name));
    builds_[name.identity()].push_back(build);
  }
  install::require(packages);
}

const Kernel& Builder::kernel(const KernelName& name) {
  // A tree stays locked while we use it. All runs take their locks in one order, and before any
  // other, so that no two wait for each other.
  for (const auto& [identity, builds] : builds_) {
    if (!kernels_.contains(identity)) kernels_.emplace(identity, kernel_for(cache_, builds));
  }
  return kernels_.at(name.identity());
}

ModuleSet Builder::module_set(const Build& build) {
  const Kernel& obtained = kernel(build.kernel);
  check_omissions(build.series.omit, obtained.source);
  return with_user_modules(cache_, obtain_module_set(cache_, obtained, build), build.modules);
}

}  // namespace rdmalab
