// SPDX-License-Identifier: GPL-2.0
#include "modules/kabi.h"

#include "base/codec.h"
#include "base/pattern.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestKabi = 32 << 20;
constexpr size_t kMostKabiFiles = 50'000;

void add_kabi_file(const fs::path& file, Kabi& kabi) {
  static const Pattern kLine(R"(^(0x([0-9a-f]{1,8})\s+)?([a-z_][a-z0-9_.]*)(\s+(\S+).*)?$)");
  for (const std::string& line : lines(as_plain_text(read_input(file, kLargestKabi)))) {
    const std::string plain = trim(line.substr(0, line.find('#')));
    // A list of names has a heading such as [rhel9_x86_64_stablelist].
    if (plain.empty() || plain.starts_with('[')) continue;
    const Strings found = kLine.find(plain);
    if (found.empty() || (found[2].empty() && !found[4].empty())) {
      throw Error("--kabi {}: \"{}\" is neither a symbol nor a line of Module.symvers",
                  file.string(), printable(plain.substr(0, 80)));
    }
    kabi.names.insert(found[3]);
    if (found[2].empty()) continue;
    kabi.crcs[found[3]] = static_cast<uint32_t>(std::stoul(found[2], nullptr, 16));
    kabi.modules[found[3]] = module_name(found[5] + ".ko");
  }
}

Symbols exported_by(const ModuleFiles& files) {
  const ModuleIndex index("/nonexistent");
  Symbols symbols;
  for (const auto& [name, file] : files) symbols.merge(index.exports(file));
  return symbols;
}

}  // namespace

Kabi read_kabi(const fs::path& path) {
  Kabi kabi;
  if (!is_folder(path)) add_kabi_file(path, kabi);
  for (const fs::path& file :
       is_folder(path) ? sources_below(path, kMostKabiFiles) : std::vector<fs::path>()) {
    if (!file.filename().native().starts_with('.')) add_kabi_file(path / file, kabi);
  }
  if (kabi.names.empty()) throw Error("--kabi {}: it names no symbol", path.string());
  if (!kabi.crcs.empty() && kabi.crcs.size() != kabi.names.size())
    throw Error("--kabi {}: some of its symbols have a CRC, and others do not", path.string());
  return kabi;
}

KabiReport compare_with_vendor(const ModuleFiles& ours, const Kabi& kabi, const Config& config) {
  const Symbols exported = exported_by(ours);
  Symbols frozen = kabi.crcs;
  std::erase_if(frozen, [&](const auto& symbol) {
    return !exported.contains(symbol.first) && !ours.contains(kabi.modules.at(symbol.first));
  });
  KabiReport report{compare_exports(frozen, exported, {}), frozen.size()};
  // The vendor's file may have only a few of its exports.
  report.abi.added.clear();
  if (is_on(config, "CC_IS_CLANG")) {
    report.abi.caveat =
        "These modules were compiled with clang. The attributes of a type go into a CRC, and "
        "clang's are not gcc's. If the vendor uses gcc, compare again without LLVM or CC.";
  }
  return report;
}

KabiReport compare_frozen(const ModuleFiles& ours, const Kabi& kabi, const fs::path& tree,
                          const fs::path& config) {
  AbiReport abi = compare_abi(ours, tree, config);
  const auto is_free = [&](const std::string& symbol) { return !kabi.names.contains(symbol); };
  std::erase_if(abi.removed, is_free);
  std::erase_if(abi.changed, is_free);
  Symbols exported = exported_by(ours);
  std::erase_if(exported, [&](const auto& symbol) { return is_free(symbol.first); });
  return {abi, exported.size() + abi.removed.size()};
}

}  // namespace rdmalab
