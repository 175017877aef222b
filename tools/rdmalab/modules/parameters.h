// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/module_set.h"

namespace rdmalab {

struct Parameter {
  std::string module, name;
  std::string text;  // as the kernel takes it: NAME="VALUE"
};

// From MODULE.NAME=VALUE.
Parameter parse_parameter(const std::string& given);

// What a user has set, as a guest gets it.
struct Parameters {
  std::map<std::string, std::string> of_modules = {};  // each after a space
  Strings built_in = {};                               // as kernel arguments
};

// Those among the kernel's `arguments` that are for modules, and then `given`. Throws if one of the
// latter names a module or a parameter that the set lacks.
Parameters parameters_for(const ModuleSet& set, const Strings& arguments,
                          const std::vector<Parameter>& given);

}  // namespace rdmalab
