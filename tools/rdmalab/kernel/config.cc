// SPDX-License-Identifier: GPL-2.0
#include "kernel/config.h"

#include "util/error.h"
#include "util/install.h"

namespace rdmalab {

Config parse_config(const std::string& text) {
  Config config;
  for (const std::string& line : lines(without_bom(text))) {
    if (const size_t equals = line.find('=');
        line.starts_with("CONFIG_") && equals != std::string::npos) {
      config[line.substr(0, equals)] = trim(line.substr(equals + 1));
    } else if (line.starts_with("# CONFIG_") && contains(line, " is not set")) {
      config[words(line)[1]] = "n";
    }
  }
  return config;
}

std::string format_config(const Config& config) {
  std::string text;
  for (const auto& [name, value] : config) {
    text +=
        value == "n" ? fmt::format("# {} is not set\n", name) : fmt::format("{}={}\n", name, value);
  }
  return text;
}

Config read_fragment(const std::string& name) {
  return parse_config(read_file(install::data("qemu/config/" + name + ".config")));
}

Strings missing_options(const Config& config, const Config& wanted) {
  Strings missing;
  for (const auto& [name, value] : wanted) {
    const auto found = config.find(name);
    if ((found != config.end() ? found->second : "n") != value) {
      missing.push_back(fmt::format("{}={}", name, value));
    }
  }
  return missing;
}

}  // namespace rdmalab
