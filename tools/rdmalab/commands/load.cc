// SPDX-License-Identifier: GPL-2.0
// The only commands that touch the running kernel.

#include <fcntl.h>
#include <sys/file.h>

#include "commands/commands.h"
#include "commands/lab.h"
#include "kernel/running.h"
#include "machine/record.h"
#include "machine/swap.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"
#include "util/hash.h"

namespace rdmalab::commands {
namespace {

Fd lock_machine() {
  if (geteuid() != 0) throw Error("only root can load and unload modules");
  fs::create_directories(kLoadState);
  Fd lock = open_file(kLoadState, O_RDONLY);
  if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
    throw Error("another rdmalab is loading or unloading");
  return lock;
}

int print_status(const Options& options) {
  const std::vector<LoadedModule> loaded = loaded_stack();
  std::vector<Strings> table = {{"module", "copy", "file"}};
  Json list = Json::array();
  for (const std::string& name : stack_modules()) {
    const auto module = std::ranges::find(loaded, name, &LoadedModule::name);
    if (module == loaded.end() && name == "ib_uverbs_support") continue;
    const std::string file = module != loaded.end() ? module->file.string() : "";
    const char* copy = module == loaded.end()                          ? "not loaded"
                       : module->is_ours()                             ? "rdmalab"
                       : is_within(file, running_modules() / "kernel") ? "stock"
                                                                       : "other";
    table.push_back({name, copy, file});
    list.push_back({{"name", name}, {"copy", copy}, {"file", file}});
  }
  fmt::print("{}", options.json ? json_document({{"modules", list}}) : format_table(table));
  if (unfinished_swap())
    progress("a swap has not finished; \"rdmalab unload\" restores the old modules");
  return 0;
}

ModuleFiles files_to_load(const Options& options) {
  Options running = options;
  running.kernels = {std::string(kRunningKernel)};
  const fs::path folder = options.from.empty()
                              ? Lab(running).module_set(running.kernel(), false).shipped()
                              : fs::path(options.from);
  ModuleFiles files = modules_in(fs::absolute(folder));
  std::erase_if(files, [](const auto& file) { return !contains(stack_modules(), file.first); });
  if (!files.contains("ib_core"))
    throw Error("there is no ib_core.ko in {}; \"rdmalab build\" writes one", folder.string());
  return files;
}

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

int load(const Options& options) {
  if (options.status) return print_status(options);
  const Fd lock = lock_machine();
  ModuleFiles files = files_to_load(options);
  check_loadable(files, options.allow_abi_change);
  copy_modules(files);
  swap_stack(files, files_to_restore());
  remove_copies_but(files.at("ib_core").parent_path());
  return print_status(options);
}

int unload(const Options& options) {
  const Fd lock = lock_machine();
  if (is_swapped()) {
    const ModuleFiles files = files_to_restore();
    swap_stack(files, files);
  }
  forget_modules();
  remove_copies_but({});
  return print_status(options);
}

}  // namespace rdmalab::commands
