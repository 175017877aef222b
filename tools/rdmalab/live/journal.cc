// SPDX-License-Identifier: GPL-2.0
#include "live/machine.h"

namespace rdmalab {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoftLink, name, driver, netdev)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, parameters, links)

namespace {

const fs::path kSwap = fs::path(kLoadState) / "swap";

void replace_file(const fs::path& file, const std::string& content) {
  write_file(file.string() + ".new", content);
  fs::rename(file.string() + ".new", file);
}

}  // namespace

std::optional<ModuleFiles> recorded_modules() {
  if (!fs::exists(kBefore)) return std::nullopt;
  ModuleFiles files;
  for (const std::string& file : lines(read_file(kBefore))) files[module_name(file)] = file;
  return files;
}

void record_modules(const ModuleFiles& files) {
  std::string list;
  for (const auto& [name, file] : files) list += file.string() + "\n";
  replace_file(kBefore, list);
}

std::optional<Settings> unfinished_swap() {
  if (!fs::exists(kSwap)) return std::nullopt;
  return nlohmann::json::parse(read_file(kSwap)).get<Settings>();
}

void begin_swap(const Settings& settings) {
  replace_file(kSwap, nlohmann::json(settings).dump());
}

void end_swap() {
  fs::remove(kSwap);
}

}  // namespace rdmalab
