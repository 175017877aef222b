// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/config.h"
#include "util/step.h"

namespace rdmalab {

struct KernelBuild {
  fs::path source;
  fs::path objects;  // may be the source
};

// Throws, naming the package, if a program that Kbuild needs is missing.
void check_kernel_toolchain();

// Starts from `own`, or from tinyconfig if that is empty, and adds the fragments. Throws with
// the options that Kconfig does not grant, except those of "small", which are only wishes.
void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& fragments);
void compile_kernel(Step& step, const KernelBuild& build);
// Leaves release, image and lib/modules in `folder`.
void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder);

}  // namespace rdmalab
