// SPDX-License-Identifier: GPL-2.0
// Makes folders from anywhere in a kernel tree build outside it.
#pragma once

#include "modules/sources.h"

namespace rdmalab {

// Adds the folders of `modules` to the overlay, with Makefiles that build those alone
// outside the tree. Where `whole_stack` is set, the staged folders keep all their modules. Returns
// the staged folders to build, as stage.sh takes them.
std::string stage_modules(Sources& sources, const Paths& modules, const Paths& headers,
                          bool whole_stack, const fs::path& work);

// Adds Build::file_flags to the Makefiles of folders that are staged.
void add_file_flags(Sources& sources, const std::map<std::string, std::string>& flags);

}  // namespace rdmalab
