// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "commands/options.h"

// One function for each command. The result is the exit status.
namespace rdmalab::commands {

int verify(const Options& options);
int run(const Options& options);
int shell(const Options& options);
int test(const Options& options);
int kernels(const Options& options);
int build(const Options& options);
int clean(const Options& options);
int clients(const Options& options);
int res(const Options& options);
int bench(const Options& options);
int backport(const Options& options);
int prove(const Options& options);
int abi(const Options& options);
int load(const Options& options);
int unload(const Options& options);

}  // namespace rdmalab::commands
