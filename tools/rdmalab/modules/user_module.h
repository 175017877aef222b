// SPDX-License-Identifier: GPL-2.0
// What a user adds to a set: modules of their own, and parameters for any module.
#pragma once

#include "modules/module_set.h"

namespace rdmalab {

// module_files.cc: all that the build of a Kbuild folder may read.
struct ModuleSources {
  std::vector<fs::path> files;  // relative to the folder; some may begin with ".."
  Strings notes;                // on what is left out
};

// Throws unless `folder` has a Kbuild or a Makefile, and is within the limits.
ModuleSources module_sources(const fs::path& folder);

// user_module.cc: builds copies of the folders, each against the set and those before it. Their
// modules take the place of any others of the same names.
void add_user_modules(Cache& cache, ModuleSet& set, const Strings& folders);

// parameters.cc
struct Parameter {
  std::string module, name;
  std::string text;  // as the kernel takes it: NAME="VALUE"
};

// From MODULE.NAME=VALUE.
Parameter parse_parameter(const std::string& given);
// Adds those among the kernel's `arguments` that are for modules, and then `parameters`. Throws if
// one of the latter names a module or a parameter that the set lacks.
void add_parameters(ModuleSet& set, const Strings& arguments,
                    const std::vector<Parameter>& parameters);

}  // namespace rdmalab
