// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/kbuild.h"

namespace rdmalab {

// Compiles the image, the modules that `options` switch on, those that have one of `objects`, and
// all that these need. The build's source is a mirror of `tree`. What an earlier call has built
// stays.
void compile_partly(Step& step, KernelBuild build, const fs::path& tree, const Config& options,
                    const Strings& objects);

}  // namespace rdmalab
