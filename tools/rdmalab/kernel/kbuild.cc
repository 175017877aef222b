// SPDX-License-Identifier: GPL-2.0
#include "kernel/kbuild.h"

namespace rdmalab {
namespace {

// What make must be told where a tree's `file` has `sign`, for tools that are newer than the tree.
struct Remedy {
  const char *file, *sign, *arguments;

  bool is_needed(const fs::path& source) const {
    return fs::exists(source / file) && contains(read_file(source / file), sign);
  }
};

// It crashes without a symbol for each section, and binutils 2.36 leaves out the unused ones.
constexpr Remedy kOldObjtool = {"tools/objtool/orc_gen.c", "missing symbol for section",
                                "SKIP_STACK_VALIDATION=1"};
constexpr std::array kRemedies = {
    kOldObjtool,
    // These count the host's address families, and stop if it has more than the tree.
    Remedy{"scripts/selinux/genheaders/genheaders.c", "<sys/socket.h>",
           "HOSTCFLAGS_genheaders.o=-D_SYS_SOCKET_H HOSTCFLAGS_mdp.o=-D_SYS_SOCKET_H"},
    // Two files define it, which gcc 10 no longer merges.
    Remedy{"arch/x86/boot/compressed/kaslr_64.c", "\nunsigned long __force_order;",
           "CFLAGS_kaslr_64.o=-fcommon"}};

// Options without which a tree does not build, and which tinyconfig leaves off.
Config vendors_needs(const KernelBuild& build) {
  const auto text_of = [&](const char* name) {
    const fs::path file = build.source / build.arch.folder / name;
    return fs::exists(file) ? read_file(file) : "";
  };
  const auto lacks_acpi = [&](const char* name) {
    const std::string text = text_of(name);
    return !text.empty() && !contains(text, "#include <asm/acpi.h>");
  };
  Config needs;
  // From 8.4 on, RHEL 8 gets asm/acpi.h only by way of ACPI.
  if (lacks_acpi("include/asm/fixmap.h") && lacks_acpi("kernel/apic/apic.c"))
    needs["CONFIG_ACPI"] = "y";
  // Its entry code calls a handler that only the first of these compiles, and that needs the
  // second.
  if (contains(text_of("entry/entry_64.S"), "do_vmm_communication"))
    needs["CONFIG_AMD_MEM_ENCRYPT"] = needs["CONFIG_EFI"] = "y";
  return needs;
}

Command make(const KernelBuild& build, const Strings& arguments) {
  // -L heeds the times of a mirror's links.
  Strings argv = {"make", "-L", fmt::format("-j{}", cpu_count())};
  if (build.objects != build.source) argv.push_back("O=" + build.objects.string());
  // With these fixed, the same source gives the same kernel, and so the same cache key.
  Command command = with_toolchain(build.arch, argv,
                                   {{"KBUILD_BUILD_TIMESTAMP", "Thu Jan  1 00:00:00 UTC 1970"},
                                    {"KBUILD_BUILD_VERSION", "1"},
                                    {"KBUILD_BUILD_USER", "rdmalab"},
                                    {"KBUILD_BUILD_HOST", "rdmalab"},
                                    {"LOCALVERSION", ""},
                                    // For the kernel's own tools
                                    {"WERROR", "0"},
                                    {"HOSTCFLAGS", "-Wno-error " + environment("HOSTCFLAGS")},
                                    {"RDMALAB_ONLY", join(build.only, " ")},
                                    {"KBUILD_MODPOST_WARN", build.only.empty() ? "" : "1"}});
  command.cwd = build.source;
  // A compiler that is newer than a tree warns of more.
  command.argv.push_back(trim("KCFLAGS=-Wno-error " + environment("KCFLAGS")));
  for (const Remedy& remedy : kRemedies) {
    if (remedy.is_needed(build.source)) append(command.argv, words(remedy.arguments));
  }
  append(command.argv, arguments);
  return command;
}

// In the way of tools/modules/build.sh, which comes only after the long build.
void try_external_build(Step& step, const KernelBuild& build) {
  const fs::path folder = build.objects / "rdmalab-trial";
  put_file(folder / "Kbuild", "obj-m := trial.o\n");
  put_file(folder / "trial.c", "#include <linux/module.h>\n");
  step.run(make({build.arch, build.objects, build.objects},
                {"-I", build.objects / "source", "M=" + folder.string(), "trial.o"}));
  fs::remove_all(folder);
}

size_t files_to_compile(const KernelBuild& build) {
  Command dry = make(build, {"--dry-run", "--keep-going", "vmlinux", "modules"});
  dry.env["LC_ALL"] = "C";
  return static_cast<size_t>(std::ranges::count_if(
      lines(capture(dry).out), [](const auto& line) { return contains(line, "echo '  CC "); }));
}

}  // namespace

Config run_kconfig(Step& step, const KernelBuild& build, const Strings& arguments) {
  // For whoever builds modules against this folder
  if (kOldObjtool.is_needed(build.source))
    write_file(build.objects / "GNUmakefile",
               fmt::format("export {}\ninclude Makefile\n", kOldObjtool.arguments));
  step.run(make(build, arguments));
  return config_in(build.objects);
}

void merge_config(Step& step, const KernelBuild& build, const Config& layer, bool keep_built_in) {
  if (layer.empty()) return;
  write_file(build.objects / ".layer", format_config(layer));
  Strings argv = {"sh", build.source / "scripts/kconfig/merge_config.sh"};
  append(argv, words(keep_built_in ? "-m -y .config .layer" : "-m .config .layer"));
  step.run({.argv = argv, .cwd = build.objects, .unset = {"KCONFIG_CONFIG"}});
}

void configure_kernel(Step& step, const KernelBuild& build, const Config& own,
                      const Strings& wishes, const Strings& needs, const Additions& additions) {
  write_file(build.objects / ".config", format_config(own));
  if (own.empty()) run_kconfig(step, build, {"tinyconfig"});
  const Config needed = read_fragments(needs, build.arch);
  merge_config(step, build, read_fragments(wishes, build.arch));
  if (own.empty()) merge_config(step, build, vendors_needs(build));
  merge_config(step, build, needed);
  if (kOldObjtool.is_needed(build.source) && is_on(config_in(build.objects), "UNWINDER_ORC")) {
    progress("the tree's objtool is too old to run, so its kernel unwinds by frame pointers");
    merge_config(step, build,
                 {{"CONFIG_UNWINDER_ORC", "n"}, {"CONFIG_UNWINDER_FRAME_POINTER", "y"}});
  }
  merge_config(step, build, additions.of_suites(build.arch), true);
  merge_config(step, build, additions.options);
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
  // These take as long as a small rebuild, so only a first build has them.
  if (!fs::exists(build.objects / "vmlinux")) {
    step.run(make(build, {"modules_prepare"}));
    try_external_build(step, build);
    step.expect_files(files_to_compile(build));
  }
  step.run(make(build, {fs::path(build.arch.image).filename(), "modules"}));
}

std::vector<fs::path> built_modules(const fs::path& folder) {
  std::vector<fs::path> modules;
  for (const std::string& line : lines(read_file(folder / "modules.order"))) {
    fs::path module = fs::path(line).replace_extension(".ko");
    // Before Linux 5.3 each line begins with the folder to install in.
    if (line.starts_with("kernel/") && !fs::exists(folder / module)) module = line.substr(7);
    modules.push_back((folder / module).lexically_normal());
  }
  return modules;
}

void drop_build_links(const fs::path& folder) {
  for (const char* link : {"build", "source"})
    fs::remove(folder / "lib/modules" / trim(read_file(folder / "release")) / link);
}

void install_kernel(Step& step, const KernelBuild& build, const fs::path& folder) {
  step.run(make(build, {"INSTALL_MOD_PATH=" + folder.string(), "INSTALL_MOD_STRIP=1", "DEPMOD=true",
                        "modules_install"}));
  // Not the vmlinux: with KASAN, it cannot be entered directly.
  fs::copy_file(build.objects / build.arch.image, folder / "image");
  fs::copy_file(build.objects / "include/config/kernel.release", folder / "release");
  drop_build_links(folder);
}

}  // namespace rdmalab
