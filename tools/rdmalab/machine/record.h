// SPDX-License-Identifier: GPL-2.0
// What it takes to undo "rdmalab load". It is written before the first module is touched, so that
// the tool can be killed at any point.
#pragma once

#include "machine/loaded.h"

namespace rdmalab {

// What a swap carries from one set of modules to the next.
struct Settings {
  std::map<std::string, std::string> parameters;  // by module
  std::vector<SoftLink> links;
};

// The modules that were loaded before ours. Nothing if there is no record.
std::optional<ModuleFiles> recorded_modules();
void record_modules(const ModuleFiles& files);
void forget_modules();

// Those of a swap that began and has not ended.
std::optional<Settings> unfinished_swap();
void begin_swap(const Settings& settings);
void end_swap();

}  // namespace rdmalab
