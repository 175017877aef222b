// SPDX-License-Identifier: GPL-2.0
#include "kernel/compile.h"

#include "util/error.h"

namespace rdmalab {
namespace {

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

void check_kernel_toolchain() {
  for (const char* program : {"make", "gcc", "flex", "bison", "bc"}) find_program(program);
  if (capture({{"gcc", "-E", "-xc", "-"}}, "#include <gelf.h>\n").status != 0)
    throw Error("building a kernel needs the headers of libelf; install libelf-dev");
}

void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& fragments) {
  const fs::path file = build.objects / ".config";
  const auto kconfig = [&](const std::string& target) {
    step.run(make(build, {target}));
    return parse_config(read_file(file));
  };

  Config config = own.empty() ? kconfig("tinyconfig") : own;
  Config needed;
  for (const std::string& fragment : fragments) {
    for (const auto& [name, value] : read_fragment(fragment)) {
      config[name] = value;
      if (fragment != "small") needed[name] = value;
    }
  }
  write_file(file, format_config(config));
  const Config result = kconfig("olddefconfig");
  if (const Strings missing = missing_options(result, needed); !missing.empty()) {
    throw Error("the lab needs these options, and this tree's Kconfig does not grant them: {}",
                join(missing, " "));
  }
}

void compile_kernel(Step& step, const KernelBuild& build) {
  step.run(make(build, {"bzImage", "modules"}));
}

void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder) {
  step.run(make(build, {"INSTALL_MOD_PATH=" + folder.string(), "INSTALL_MOD_STRIP=1", "DEPMOD=true",
                        "modules_install"}));
  // Not the vmlinux: with KASAN, it cannot be entered directly.
  fs::copy_file(build.objects / "arch/x86/boot/bzImage", folder / "image");
  fs::copy_file(build.objects / "include/config/kernel.release", folder / "release");
}

}  // namespace rdmalab
