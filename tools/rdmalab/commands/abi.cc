// SPDX-License-Identifier: GPL-2.0
#include "modules/abi.h"

#include "commands/commands.h"
#include "commands/lab.h"
#include "kernel/running.h"
#include "report/json.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

std::string section(const char* title, const Strings& items) {
  return fmt::format("{}: {}\n{}", title, items.size(), indent(join(items, "\n"), "  "));
}

// The kernel's modules, and its .config if that is at hand. Files that are built need no source.
std::pair<fs::path, fs::path> kernel_files(Lab& lab, const Options& options) {
  if (options.kernel() != kRunningKernel) {
    const Kernel& kernel = lab.kernel(options.kernel());
    return {kernel.modules, kernel.headers / ".config"};
  }
  const fs::path tree = running_modules();
  return {tree, fs::exists(tree / "build/.config") ? tree / "build/.config"
                                                   : fs::path("/boot/config-" + running_release())};
}

}  // namespace

int abi(const Options& options) {
  Lab lab(options);
  const fs::path folder = options.from.empty()
                              ? lab.module_set(options.kernel(), options.stock).shipped()
                              : fs::path(options.from);
  const ModuleFiles ours = modules_in(folder);
  if (ours.empty()) throw Error("there are no modules in {}", folder.string());
  const auto [tree, config] = kernel_files(lab, options);
  const AbiReport report = compare_abi(ours, tree);
  const std::string caveat = abi_caveat(fs::exists(config) ? read_file(config)
                                        : report.has_crcs  ? "CONFIG_MODVERSIONS=y"
                                                           : "");

  if (options.json) {
    fmt::print("{}", json_document({{"release", tree.filename()},
                                    {"compatible", report.compatible()},
                                    {"added", report.added},
                                    {"removed", report.removed},
                                    {"changed", report.changed},
                                    {"refused", report.refused},
                                    {"caveat", caveat}}));
  } else {
    Strings refused;
    for (const auto& [name, symbols] : report.refused)
      refused.push_back(fmt::format("{} ({})", name, join(symbols, ", ")));
    fmt::print("Linux {}\n\n{}{}{}{}{}", tree.filename().string(),
               section("exports added", report.added), section("exports removed", report.removed),
               section("exports changed", report.changed),
               section("installed modules that would be refused", refused),
               caveat.empty() ? "" : "\n" + caveat + "\n");
  }
  return report.compatible() ? 0 : kExitFailed;
}

}  // namespace rdmalab::commands
