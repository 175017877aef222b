// SPDX-License-Identifier: GPL-2.0
#include "kernel/compile.h"

#include "base/codec.h"
#include "base/install.h"
#include "kernel/architecture.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestKconfig = 1 << 20;

Command make(const KernelBuild& build, const Strings& arguments) {
  Strings argv = {"make", fmt::format("-j{}", cpu_count())};
  if (build.objects != build.source) argv.push_back("O=" + build.objects.string());
  append(argv, arguments);
  // With these fixed, the same source gives the same kernel, and so the same cache key.
  return {.argv = argv,
          .env = {{"KBUILD_BUILD_TIMESTAMP", "Thu Jan  1 00:00:00 UTC 1970"},
                  {"KBUILD_BUILD_VERSION", "1"},
                  {"KBUILD_BUILD_USER", "rdmalab"},
                  {"KBUILD_BUILD_HOST", "rdmalab"},
                  {"LOCALVERSION", ""}},
          .cwd = build.source};
}

}  // namespace

Config parse_config(const std::string& text) {
  Config config;
  for (const std::string& line : lines(decode_text(text))) {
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

Config read_config_file(const fs::path& file) {
  std::string text;
  for (const std::string& line : lines(as_plain_text(read_input(file, kLargestKconfig)))) {
    const std::string plain = trim(line);
    if (!plain.empty() && !plain.starts_with('#') &&
        (!contains(words(plain)[0], "=") || parse_config(plain).empty())) {
      throw Error("--config {}: \"{}\" is not of the form CONFIG_NAME=VALUE", file.string(),
                  printable(plain.substr(0, 80)));
    }
    text += plain + "\n";
  }
  if (parse_config(text).empty()) throw Error("--config {}: it sets no option", file.string());
  return parse_config(text);
}

std::string Additions::text() const {
  std::string all;
  for (const std::string& name : fragments) all += format_config(read_fragment(name));
  return all + format_config(options);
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

Config run_kconfig(Step& step, const KernelBuild& build, const Strings& arguments) {
  step.run(make(build, arguments));
  return parse_config(read_file(build.objects / ".config"));
}

void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& fragments, const Additions& additions) {
  Config config = own.empty() ? run_kconfig(step, build, {"tinyconfig"}) : own;
  Config needed;
  for (const std::string& fragment : fragments) {
    for (const auto& [name, value] : read_fragment(fragment)) {
      config[name] = value;
      if (fragment != "small") needed[name] = value;
    }
  }
  for (const auto& [name, value] : parse_config(additions.text())) config[name] = value;
  write_file(build.objects / ".config", format_config(config));
  const Config result = run_kconfig(step, build, {"olddefconfig"});
  if (const Strings missing = missing_options(result, needed); !missing.empty()) {
    throw Error("the lab needs these options, and this tree's Kconfig does not grant them{}: {}",
                additions.options.empty() ? "" : " beside those of --config", join(missing, " "));
  }
  if (const Strings missing = missing_options(result, additions.options); !missing.empty()) {
    throw Error("--config: Kconfig does not know these options, or what they depend on is off: {}",
                join(missing, " "));
  }
}

void compile_kernel(Step& step, const KernelBuild& build) {
  step.run(make(build, {fs::path(architecture().image).filename(), "modules"}));
}

void drop_build_links(const fs::path& folder) {
  for (const char* link : {"build", "source"})
    fs::remove(folder / "lib/modules" / trim(read_file(folder / "release")) / link);
}

void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder) {
  step.run(make(build, {"INSTALL_MOD_PATH=" + folder.string(), "INSTALL_MOD_STRIP=1", "DEPMOD=true",
                        "modules_install"}));
  // Not the vmlinux: with KASAN, it cannot be entered directly.
  fs::copy_file(build.objects / architecture().image, folder / "image");
  fs::copy_file(build.objects / "include/config/kernel.release", folder / "release");
  drop_build_links(folder);
}

}  // namespace rdmalab
