// SPDX-License-Identifier: GPL-2.0
#include "modules/kmod.h"

#include <libkmod.h>

#include <functional>
#include <set>

#include "util/error.h"

namespace rdmalab {
namespace {

using Module = std::unique_ptr<kmod_module, decltype(&kmod_module_unref)>;

Module open_module(kmod_ctx* context, const fs::path& file) {
  kmod_module* module = nullptr;
  if (const int error = kmod_module_new_from_path(context, file.c_str(), &module); error < 0) {
    throw std::system_error(-error, std::generic_category(), "cannot read " + file.string());
  }
  return {module, kmod_module_unref};
}

// Calls `visit` for each entry of one of a module's lists.
template <typename Get, typename Free, typename Visit>
void for_each_entry(const Module& module, Get get, Free free, Visit visit) {
  kmod_list* list = nullptr;
  get(module.get(), &list);
  for (kmod_list* entry = list; entry != nullptr; entry = kmod_list_next(list, entry)) visit(entry);
  free(list);
}

}  // namespace

std::string module_name(const fs::path& file) {
  const std::string name = file.filename();
  return replace_all(name.substr(0, name.find('.')), "-", "_");
}

ModuleIndex::ModuleIndex(const fs::path& tree) {
  const char* no_config = nullptr;
  context_.reset(kmod_new(tree.c_str(), &no_config), kmod_unref);
  if (!context_) throw Error("cannot read the modules in {}", tree.string());
  kmod_set_log_priority(context_.get(), 0);
}

fs::path ModuleIndex::file_of(const std::string& name) const {
  kmod_module* found = nullptr;
  if (kmod_module_new_from_name(context_.get(), name.c_str(), &found) < 0) return {};
  const Module module(found, kmod_module_unref);
  const char* path = kmod_module_get_path(module.get());
  return path != nullptr ? path : "";
}

std::vector<fs::path> ModuleIndex::load_order(const Strings& wanted) const {
  std::map<std::string, fs::path> given;
  for (const std::string& item : wanted) {
    if (contains(item, "/")) given[module_name(item)] = item;
  }

  std::vector<fs::path> order;
  std::set<std::string> seen;
  const std::function<void(const std::string&)> visit = [&](const std::string& name) {
    if (!seen.insert(name).second) return;
    const fs::path file = given.contains(name) ? given[name] : file_of(name);
    if (file.empty()) return;
    for (const std::string& needed : split(info(file, "depends"), ',')) visit(module_name(needed));
    order.push_back(file);
  };
  for (const std::string& item : wanted) visit(module_name(item));
  return order;
}

std::string ModuleIndex::info(const fs::path& file, const std::string& key) const {
  std::string value;
  for_each_entry(open_module(context_.get(), file), kmod_module_get_info,
                 kmod_module_info_free_list, [&](const kmod_list* entry) {
                   if (key == kmod_module_info_get_key(entry))
                     value = kmod_module_info_get_value(entry);
                 });
  return value;
}

Symbols ModuleIndex::imports(const fs::path& file) const {
  Symbols crcs;
  for_each_entry(open_module(context_.get(), file), kmod_module_get_dependency_symbols,
                 kmod_module_dependency_symbols_free_list, [&](const kmod_list* entry) {
                   crcs[kmod_module_dependency_symbol_get_symbol(entry)] =
                       static_cast<uint32_t>(kmod_module_dependency_symbol_get_crc(entry));
                 });
  return crcs;
}

Symbols ModuleIndex::exports(const fs::path& file) const {
  Symbols crcs;
  for_each_entry(open_module(context_.get(), file), kmod_module_get_symbols,
                 kmod_module_symbols_free_list, [&](const kmod_list* entry) {
                   crcs[kmod_module_symbol_get_symbol(entry)] =
                       static_cast<uint32_t>(kmod_module_symbol_get_crc(entry));
                 });
  return crcs;
}

}  // namespace rdmalab
