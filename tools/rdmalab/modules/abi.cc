// SPDX-License-Identifier: GPL-2.0
#include "modules/abi.h"

namespace rdmalab {

ModuleFiles modules_in(const fs::path& folder) {
  ModuleFiles modules;
  if (!fs::is_directory(folder)) return modules;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    const fs::path& file = entry.path();
    const bool compressed = contains(Strings{".xz", ".zst", ".gz"}, file.extension().string());
    if ((compressed ? file.stem() : file).extension() == ".ko") modules[module_name(file)] = file;
  }
  return modules;
}

AbiReport compare_exports(const Symbols& stock, const Symbols& ours) {
  AbiReport report;
  for (const auto& [name, crc] : stock) {
    report.has_crcs = report.has_crcs || crc != 0;
    if (!ours.contains(name)) {
      report.removed.push_back(name);
    } else if (ours.at(name) != crc) {
      report.changed.push_back(name);
    }
  }
  for (const auto& [name, crc] : ours) {
    if (!stock.contains(name)) report.added.push_back(name);
  }
  return report;
}

AbiReport compare_abi(const ModuleFiles& ours, const fs::path& tree) {
  const ModuleIndex index(tree);
  const ModuleFiles stock = modules_in(tree / "kernel");
  Symbols before;
  Symbols after;
  for (const auto& [name, file] : ours) {
    after.merge(index.exports(file));
    if (stock.contains(name)) before.merge(index.exports(stock.at(name)));
  }
  AbiReport report = compare_exports(before, after);
  if (report.compatible()) return report;

  // Vendors' modules are beside kernel/, in updates/ and extra/.
  ModuleFiles installed = modules_in(tree);
  installed.insert(stock.begin(), stock.end());
  for (const auto& [name, file] : installed) {
    if (ours.contains(name)) continue;
    for (const auto& [symbol, crc] : index.imports(file)) {
      if (contains(report.removed, symbol) ||
          (contains(report.changed, symbol) && after[symbol] != crc)) {
        report.refused[name].push_back(symbol);
      }
    }
  }
  return report;
}

std::string abi_caveat(const std::string& config) {
  if (!contains(config, "CONFIG_MODVERSIONS=y")) {
    return "This kernel has no modversions: it refuses no module for a changed structure, and only "
           "the names of exports can be compared.";
  }
  if (contains(config, "CONFIG_GENDWARFKSYMS=y")) {
    return "This kernel takes its CRCs from DWARF, where __GENKSYMS__ hides nothing, so the shim "
           "cannot keep them.";
  }
  return {};
}

}  // namespace rdmalab
