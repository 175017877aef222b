// SPDX-License-Identifier: GPL-2.0
#include "modules/abi.h"

#include "base/install.h"
#include "base/process.h"

namespace rdmalab {

AbiReport compare_exports(const Symbols& stock, const Symbols& ours, const fs::path& config) {
  std::string exports;
  for (const auto& [name, crc] : stock) exports += fmt::format("stock {} {:#010x}\n", name, crc);
  for (const auto& [name, crc] : ours) exports += fmt::format("ours {} {:#010x}\n", name, crc);
  std::map<std::string, Strings> said;
  for (const std::string& line :
       lines(output_of({{install::data("tools/modules/compare-exports.sh"), config}}, exports)))
    said[words(line).at(0)].push_back(line.substr(line.find(' ') + 1));
  return {said["added"], said["removed"], said["changed"], {}, join(said["caveat"], " ")};
}

AbiReport compare_abi(const ModuleFiles& ours, const fs::path& tree, const fs::path& config) {
  const ModuleIndex index(tree);
  const ModuleFiles stock = modules_in(tree / "kernel");
  Symbols before;
  Symbols after;
  for (const auto& [name, file] : ours) {
    after.merge(index.exports(file));
    if (stock.contains(name)) before.merge(index.exports(stock.at(name)));
  }
  AbiReport report = compare_exports(before, after, config);
  if (report.compatible()) return report;

  // Vendors' modules are beside kernel/, in updates/ and extra/.
  ModuleFiles installed = modules_in(tree);
  installed.insert(stock.begin(), stock.end());
  // modpost takes a removed export from the kernel's own list, so ours may use one too.
  for (const auto& [name, file] : ours) installed[name] = file;
  for (const auto& [name, file] : installed) {
    for (const auto& [symbol, crc] : index.imports(file)) {
      if (contains(report.removed, symbol) ||
          (contains(report.changed, symbol) && after[symbol] != crc)) {
        report.refused[name].push_back(symbol);
      }
    }
  }
  return report;
}

}  // namespace rdmalab
