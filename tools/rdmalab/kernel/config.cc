// SPDX-License-Identifier: GPL-2.0
#include "kernel/config.h"

#include "base/codec.h"
#include "base/install.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestKconfig = 1 << 20;
constexpr long kFewModules = 100;

}  // namespace

Config parse_config(const std::string& text) {
  Config config;
  for (const std::string& line : lines(text)) {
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

Config read_fragments(const Strings& names, const Architecture& arch) {
  std::string text;
  for (const std::string& name : names) {
    const fs::path own = install::data("qemu/config") / (name + "-" + arch.debian + ".config");
    if (fs::exists(own)) text += read_file(own);
    text += read_file(install::data("qemu/config/" + name + ".config"));
  }
  return parse_config(text);
}

void check_architecture(const Config& config, const Architecture& arch, const std::string& kernel) {
  for (const Architecture* other : kArchitectures) {
    if (other != &arch && is_on(config, other->option))
      throw Error("{0} is configured for {1}; pass --arch {1}", kernel, other->debian);
  }
}

Config read_config_file(const fs::path& file) {
  // Kconfig would take it for a comment if a space in it were missing, or were not a plain one.
  static const Pattern kUnset("^#.{0,4}CONFIG_[a-z0-9_]+.{1,4}is.{1,4}not.{1,4}set$");
  std::string text;
  for (const std::string& line : lines(as_plain_text(read_input(file, kLargestKconfig)))) {
    const std::string plain = trim(line);
    if (!plain.empty() && !plain.starts_with('#') &&
        (!contains(words(plain)[0], "=") || parse_config(plain).empty())) {
      throw Error("--config {}: \"{}\" is not of the form CONFIG_NAME=VALUE", file.string(),
                  printable(plain.substr(0, 80)));
    }
    if (kUnset.matches(plain) && parse_config(plain).empty()) {
      throw Error("--config {}: write \"{}\" as \"# CONFIG_NAME is not set\", with plain spaces",
                  file.string(), printable(plain.substr(0, 80)));
    }
    text += plain + "\n";
  }
  if (parse_config(text).empty()) throw Error("--config {}: it sets no option", file.string());
  return parse_config(text);
}

Strings missing_options(const Config& config, const Config& wanted) {
  Strings missing;
  for (const auto& [name, value] : wanted) {
    const auto found = config.find(name);
    if ((found != config.end() ? found->second : "n") != value)
      missing.push_back(fmt::format("{}={}", name, value));
  }
  return missing;
}

Config config_in(const fs::path& folder) {
  return fs::exists(folder / ".config") ? parse_config(as_plain_text(read_file(folder / ".config")))
                                        : Config();
}

bool is_on(const Config& config, const std::string& option) {
  const auto found = config.find("CONFIG_" + option);
  return found != config.end() && found->second != "n";
}

bool is_distributions(const Config& config) {
  return std::ranges::count(config, "m", &Config::value_type::second) > kFewModules;
}

// A vendor that leaves 9p off does not keep it working either.
Strings needed_fragments(const Config& own) {
  return is_on(own, "9P_FS") ? Strings{"base"} : Strings{"base", "fuse"};
}

Strings lacking_in_guests(const Config& config, const Architecture& arch) {
  Config wanted = read_fragments(needed_fragments(config), arch);
  std::erase_if(wanted, [&](const auto& option) {
    const std::string name = option.first.substr(std::string_view("CONFIG_").size());
    // Every set has rxe and siw.
    return (option.second == "y" && is_on(config, name)) || name.starts_with("RDMA_") ||
           (option.second == "n" && contains(name, "9P")) ||
           (name.starts_with("VIRTIO_MMIO") && is_on(config, "VIRTIO_PCI")) ||
           (name == "VIRTIO_MMIO_CMDLINE_DEVICES" && is_on(config, "ACPI"));
  });
  return missing_options(config, wanted);
}

}  // namespace rdmalab
