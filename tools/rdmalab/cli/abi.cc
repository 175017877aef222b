// SPDX-License-Identifier: GPL-2.0
#include "modules/abi.h"
#include "cli/options.h"
#include "live/machine.h"

namespace rdmalab::cli {
namespace {

std::string section(const char* title, const Strings& items) {
  return fmt::format("{}: {}\n{}", title, items.size(), indent(join(items, "\n"), "  "));
}

// The kernel's modules, and its .config if that is at hand. Files that are built need no source.
std::pair<fs::path, fs::path> kernel_files(Lab& lab, const KernelName& name) {
  if (name.name != kRunningKernel) {
    const Kernel& kernel = lab.kernel(name);
    return {kernel.modules, kernel.headers / ".config"};
  }
  const fs::path tree = running_modules();
  return {tree, fs::exists(tree / "build/.config") ? tree / "build/.config"
                                                   : fs::path("/boot/config-" + running_release())};
}

struct Abi {
  SetOptions set;
  std::string from;
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app);
    option(app, "--from", "DIR", from, "Take modules that are already built");
    json_flag(app, json);
  }

  int run() const {
    const Leg leg = set.legs()[0];
    Lab lab({leg}, {});
    const fs::path folder = from.empty() ? lab.module_set(leg).shipped() : fs::path(from);
    const ModuleFiles ours = modules_in(folder);
    if (ours.empty()) throw Error("there are no modules in {}", folder.string());
    const auto [tree, config] = kernel_files(lab, leg.kernel);
    const AbiReport report = compare_abi(ours, tree, config);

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
           {"caveat", report.caveat}},
          fmt::format("Linux {}\n\n{}{}{}{}{}", tree.filename().string(),
                      section("exports added", report.added),
                      section("exports removed", report.removed),
                      section("exports changed", report.changed),
                      section("installed modules that would be refused", refused),
                      report.caveat.empty() ? "" : "\n" + report.caveat + "\n"));
    return report.compatible() ? 0 : kExitFailed;
  }
};

}  // namespace

const Subcommand kAbi = {"abi", "Compare the set's exports with the kernel's", action_of<Abi>};

}  // namespace rdmalab::cli
