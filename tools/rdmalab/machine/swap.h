// SPDX-License-Identifier: GPL-2.0
// Replacing the running kernel's RDMA modules.
#pragma once

#include "machine/loaded.h"

namespace rdmalab {

// Throws all the reasons why the kernel would not take `files`. Changes nothing.
void check_loadable(const ModuleFiles& files, bool allow_abi_change);

// Unloads the stack and loads `files`, keeping parameters and rxe and siw devices. It refuses
// beforehand if the stack is in use, and puts back what was there if a step fails. It records
// `undo` as what "rdmalab unload" returns to.
void swap_stack(const ModuleFiles& files, const ModuleFiles& undo);

}  // namespace rdmalab
