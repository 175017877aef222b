// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <map>
#include <string>

#include "util/text.h"

namespace rdmalab {

// Kconfig options by their full names. One that is not set has the value "n".
using Config = std::map<std::string, std::string>;

Config parse_config(const std::string& text);
std::string format_config(const Config& config);
// A file of qemu/config, by its stem.
Config read_fragment(const std::string& name);
// The options of `wanted` that `config` does not meet, as "CONFIG_X=y".
Strings missing_options(const Config& config, const Config& wanted);

}  // namespace rdmalab
