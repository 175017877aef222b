// SPDX-License-Identifier: GPL-2.0
// The kernel's own build system, on a whole kernel.
#pragma once

#include "base/step.h"
#include "kernel/config.h"
#include "kernel/toolchain.h"

namespace rdmalab {

inline constexpr size_t kMostSourceFiles = 500'000;
// In the cache's tree-kernels.
inline constexpr size_t kKeptBuilds = 8;

struct KernelBuild {
  const Architecture& arch;
  fs::path source;
  fs::path objects;   // may be the source
  Strings only = {};  // if not empty, the modules to build, as only.mk takes them
};

// Returns the configuration that a target such as olddefconfig makes of the present one.
Config run_kconfig(Step& step, const KernelBuild& build, const Strings& arguments);
// Lays `layer` over the build's options, as the kernel's merge_config.sh does. With `keep_built_in`
// it makes no module of what is built in.
void merge_config(Step& step, const KernelBuild& build, const Config& layer,
                  bool keep_built_in = false);

// Starts from `own`, or from tinyconfig if that is empty, and adds the fragments. Throws with
// the options that Kconfig does not grant. Those of `wishes` and of a suite it need not.
void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& wishes, const Strings& needs, const Additions& additions);
void compile_kernel(Step& step, const KernelBuild& build);
// The .ko files that Kbuild built in `folder`, in the order of its Makefiles.
std::vector<fs::path> built_modules(const fs::path& folder);
// Removes the absolute links of lib/modules in `folder`.
void drop_build_links(const fs::path& folder);
// Leaves release, image and lib/modules in `folder`.
void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder);

}  // namespace rdmalab
