// SPDX-License-Identifier: GPL-2.0
#include "cli/options.h"
#include "live/machine.h"
#include "modules/kabi.h"

namespace rdmalab::cli {
namespace {

std::string section(const char* title, const Strings& items) {
  return fmt::format("{}: {}\n{}", title, items.size(), indent(join(items, "\n"), "  "));
}

// The kernel's modules, and its .config if that is at hand. Files that are built need no source.
std::pair<fs::path, fs::path> kernel_files(Builder& builder, const KernelName& name) {
  if (name.name != kRunningKernel) {
    const Kernel& kernel = builder.kernel(name);
    return {kernel.modules, kernel.headers / ".config"};
  }
  const fs::path tree = running_modules();
  return {tree, fs::exists(tree / "build/.config") ? tree / "build/.config"
                                                   : fs::path("/boot/config-" + running_release())};
}

struct Abi {
  SetOptions set;
  std::string from, kabi_file;
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app);
    option(app, "--from", "DIR", from, "Take modules that are already built")
        ->excludes("--patch", "--revert", "--source", "--stock", "--without");
    option(app, "--kabi", "FILE", kabi_file, "The vendor's Module.symvers, or its stable symbols");
    json_flag(app, json);
  }

  int run() const {
    Build build = set.builds()[0];
    const Kabi kabi = kabi_file.empty() ? Kabi() : read_kabi(kabi_file);
    // The options that a guest needs may change CRCs, and so may those that it does without.
    build.kernel.headers_only = !kabi.crcs.empty();
    build.allow_abi_change = build.allow_abi_change || !kabi_file.empty();
    // What the configuration leaves out exports nothing.
    build.is_only_compared = build.allow_unbuilt = true;
    build.keep_from_guests();
    Builder builder({build});
    const fs::path folder = from.empty() ? builder.module_set(build).shipped() : fs::path(from);
    const ModuleFiles ours = modules_in(folder);
    if (ours.empty()) throw Error("there are no modules in {}", folder.string());
    const auto [tree, config] = kernel_files(builder, build.kernel);
    const auto [report, compared] =
        kabi_file.empty()   ? KabiReport{compare_abi(ours, tree, config)}
        : kabi.crcs.empty() ? compare_frozen(ours, kabi, tree, config)
                            : compare_with_vendor(ours, kabi, config_in(config.parent_path()));
    const std::string frozen =
        kabi_file.empty()
            ? ""
            : fmt::format("These modules have {} of the {} symbols in {}, and only those count.\n",
                          compared, kabi.names.size(), kabi_file);

    Strings refused;
    for (const auto& [name, symbols] : report.refused)
      refused.push_back(fmt::format("{} ({})", name, join(symbols, ", ")));
    print(json,
          {{"release", tree.filename()},
           {"compatible", report.compatible()},
           {"added", report.added},
           {"removed", report.removed},
           {"changed", report.changed},
           {"refused", report.refused},
           {"caveat", report.caveat},
           {"frozen", kabi_file.empty()
                          ? Json()
                          : Json{{"listed", kabi.names.size()}, {"compared", compared}}}},
          fmt::format("Linux {}\n{}\n{}{}{}{}{}", tree.filename().string(), frozen,
                      section("exports added", report.added),
                      section("exports removed", report.removed),
                      section("exports changed", report.changed),
                      section("installed modules that would be refused", refused),
                      report.caveat.empty() ? "" : "\n" + report.caveat + "\n"));
    if (!kabi_file.empty() && compared == 0)
      throw Error("--kabi {}: nothing was compared, since these modules have none of its symbols",
                  kabi_file);
    if (report.compatible() && contains(report.caveat, "no modversions"))
      throw Error("no CRC was compared, so a changed structure would not show");
    return report.compatible() ? 0 : kExitFailed;
  }
};

}  // namespace

const Subcommand kAbi = {"abi", "Compare the set's exports with the kernel's", action_of<Abi>};

}  // namespace rdmalab::cli
