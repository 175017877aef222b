// SPDX-License-Identifier: GPL-2.0
// Which modules "load" and "unload" swap in, and the copies that they keep.

#include <fcntl.h>
#include <sys/file.h>

#include "base/hash.h"
#include "live/machine.h"

namespace rdmalab {
namespace {

bool is_swapped() {
  return unfinished_swap() || std::ranges::any_of(loaded_stack(), &LoadedModule::is_ours);
}

// What was loaded before ours, and the stock modules for what has come into use since.
ModuleFiles files_to_restore() {
  const ModuleFiles stock = modules_in(running_modules() / "kernel/drivers/infiniband");
  const std::optional<ModuleFiles> recorded = is_swapped() ? recorded_modules() : std::nullopt;
  const bool rxe_in_use = std::ranges::count(soft_links(), "rxe", &SoftLink::driver) > 0;
  ModuleFiles files = recorded.value_or(ModuleFiles());
  for (const LoadedModule& module : loaded_stack()) {
    if (recorded && !(module.name == "rdma_rxe" && rxe_in_use)) continue;
    if (!module.is_ours()) files.emplace(module.name, module.file);
    if (stock.contains(module.name)) files.emplace(module.name, stock.at(module.name));
  }
  std::erase_if(files, [](const auto& file) { return file.second.empty(); });
  // Otherwise a dependency would come from updates/, and might be ours again.
  const ModuleIndex index(running_modules());
  for (auto name = stack_modules().rbegin(); name != stack_modules().rend(); ++name) {
    for (const std::string& need :
         files.contains(*name) ? split(index.info(files[*name], "depends"), ',') : Strings()) {
      if (stock.contains(need)) files.emplace(need, stock.at(need));
    }
  }
  return files;
}

// A copy outlives a rebuild, so that what is loaded can always be put back.
void copy_modules(ModuleFiles& files) {
  Hash contents;
  for (const auto& [name, file] : files) contents.add_file(file);
  const fs::path folder = fs::path(kLoadState) / ("modules-" + contents.hex());
  fs::create_directory(folder);
  for (auto& [name, file] : files) {
    fs::copy_file(file, folder / "new", fs::copy_options::overwrite_existing);
    file = folder / file.filename();
    fs::rename(folder / "new", file);
  }
}

void remove_copies_but(const fs::path& kept) {
  for (const auto& entry : fs::directory_iterator(kLoadState)) {
    if (entry.path().filename().string().starts_with("modules") && entry.path() != kept)
      fs::remove_all(entry.path());
  }
}

}  // namespace

Fd lock_machine() {
  if (geteuid() != 0) throw Error("only root can load and unload modules");
  fs::create_directories(kLoadState);
  Fd lock = open_file(kLoadState, O_RDONLY);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("another rdmalab is loading or unloading");
  return lock;
}

void load_ours(ModuleFiles files) {
  copy_modules(files);
  swap_stack(files, files_to_restore());
  remove_copies_but(files.at("ib_core").parent_path());
}

void unload_ours() {
  if (is_swapped()) {
    const ModuleFiles files = files_to_restore();
    swap_stack(files, files);
  }
  fs::remove(kBefore);
  remove_copies_but({});
}

}  // namespace rdmalab
