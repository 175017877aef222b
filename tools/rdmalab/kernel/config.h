// SPDX-License-Identifier: GPL-2.0
// A kernel's options: those that it has, and those that the lab or a user asks of it.
#pragma once

#include <map>

#include "base/files.h"
#include "kernel/architecture.h"

namespace rdmalab {

// Kconfig options by their full names. One that is not set has the value "n".
using Config = std::map<std::string, std::string>;

Config parse_config(const std::string& text);
std::string format_config(const Config& config);
// The .config in `folder`. Empty if there is none.
Config config_in(const fs::path& folder);
// Whether `option`, such as "KUNIT", is y or m.
bool is_on(const Config& config, const std::string& option);
// Whether it has far more modules than the lab has use for.
bool is_distributions(const Config& config);

// Throws if these options of `kernel` are for another architecture.
void check_architecture(const Config& config, const Architecture& arch, const std::string& kernel);

// Files of qemu/config by their stems, each with STEM-ARCHITECTURE.config if there is one. The
// later one holds.
Config read_fragments(const Strings& names, const Architecture& arch);

// The options of `wanted` that `config` does not meet, as "CONFIG_X=y".
Strings missing_options(const Config& config, const Config& wanted);

// The fragments that the lab needs on top of a tree's `own` options, which may be empty.
Strings needed_fragments(const Config& own);
// Those of the lab's options that a finished kernel lacks, and for which it has nothing as good.
Strings lacking_in_guests(const Config& config, const Architecture& arch);

// A user's file of options. Throws if it has none, or a line that is neither one nor a comment.
Config read_config_file(const fs::path& file);

// What is asked of a kernel that we compile, beyond what the lab always needs.
struct Additions {
  std::set<std::string> fragments = {};  // of qemu/config, for a suite
  Config options = {};                   // the user's

  Config of_suites(const Architecture& arch) const {
    return read_fragments({fragments.begin(), fragments.end()}, arch);
  }
  // Empty if there are none.
  std::string text(const Architecture& arch) const {
    return format_config(of_suites(arch)) + format_config(options);
  }
};

}  // namespace rdmalab
