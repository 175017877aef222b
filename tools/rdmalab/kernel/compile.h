// SPDX-License-Identifier: GPL-2.0
// Configuring and compiling a whole kernel.
#pragma once

#include "base/step.h"

namespace rdmalab {

// Kconfig options by their full names. One that is not set has the value "n".
using Config = std::map<std::string, std::string>;

Config parse_config(const std::string& text);
std::string format_config(const Config& config);
// A file of qemu/config, by its stem.
Config read_fragment(const std::string& name);
// The options of `wanted` that `config` does not meet, as "CONFIG_X=y".
Strings missing_options(const Config& config, const Config& wanted);

// A user's file of options. Throws if it has none, or a line that is neither one nor a comment.
Config read_config_file(const fs::path& file);

// What is asked of a kernel that we compile, beyond what the lab always needs.
struct Additions {
  Strings fragments = {};  // of qemu/config, for a suite
  Config options = {};     // the user's

  // Empty if there are none.
  std::string text() const;
};

inline constexpr size_t kMostSourceFiles = 500'000;
// In the cache's tree-kernels.
inline constexpr size_t kKeptBuilds = 8;

struct KernelBuild {
  fs::path source;
  fs::path objects;  // may be the source
};

// Returns the configuration that a target such as olddefconfig makes of the present one.
Config run_kconfig(Step& step, const KernelBuild& build, const Strings& arguments);
// Starts from `own`, or from tinyconfig if that is empty, and adds the fragments. Throws with
// the options that Kconfig does not grant. Those of "small" and of a suite are only wishes.
void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& fragments, const Additions& additions);
void compile_kernel(Step& step, const KernelBuild& build);
// Removes the absolute links of lib/modules in `folder`.
void drop_build_links(const fs::path& folder);
// Leaves release, image and lib/modules in `folder`.
void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder);

}  // namespace rdmalab
