// SPDX-License-Identifier: GPL-2.0
// The only commands that touch the running kernel.

#include <fcntl.h>
#include <sys/file.h>

#include "commands/commands.h"
#include "commands/lab.h"
#include "kernel/running.h"
#include "machine/swap.h"
#include "report/json.h"
#include "report/table.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

fs::path state(const char* name) {
  return fs::path(kLoadState) / name;
}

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

}  // namespace

int load(const Options& options) {
  if (options.status) return print_status(options);
  const Fd lock = lock_machine();
  const ModuleFiles files = files_to_load(options);
  check_loadable(files, options.allow_abi_change);

  // Copies outlive a rebuild, so that what is loaded can always be put back.
  const ScratchFolder copies(kLoadState);
  for (const auto& [name, file] : files) fs::copy_file(file, copies.path() / file.filename());
  const std::vector<LoadedModule> before = loaded_stack();
  swap_stack(files);

  if (std::ranges::none_of(before, &LoadedModule::is_ours)) {
    std::string list;
    for (const LoadedModule& module : before) list += module.file.string() + "\n";
    write_file(state("before"), list);
  }
  fs::remove_all(state("modules"));
  fs::permissions(copies.path(), fs::perms::others_read | fs::perms::others_exec,
                  fs::perm_options::add);
  fs::rename(copies.path(), state("modules"));
  return print_status(options);
}

int unload(const Options& options) {
  const Fd lock = lock_machine();
  const std::vector<LoadedModule> loaded = loaded_stack();
  if (std::ranges::none_of(loaded, &LoadedModule::is_ours)) return print_status(options);

  // What was there before, and the stock twins of what has come into use since.
  const ModuleFiles stock = modules_in(running_modules() / "kernel/drivers/infiniband");
  ModuleFiles files;
  if (fs::exists(state("before"))) {
    for (const std::string& file : lines(read_file(state("before"))))
      files[module_name(file)] = file;
  }
  for (const LoadedModule& module : loaded) {
    const bool needed = !fs::exists(state("before")) ||
                        (module.name == "rdma_rxe" &&
                         std::ranges::count(soft_links(), "rxe", &SoftLink::driver) > 0);
    if (needed && stock.contains(module.name)) files.emplace(module.name, stock.at(module.name));
  }
  // Otherwise a dependency would come from updates/, and might be ours again.
  const ModuleIndex index(running_modules());
  for (auto name = stack_modules().rbegin(); name != stack_modules().rend(); ++name) {
    for (const std::string& need :
         files.contains(*name) ? split(index.info(files[*name], "depends"), ',') : Strings()) {
      if (stock.contains(need)) files.emplace(need, stock.at(need));
    }
  }

  swap_stack(files);
  fs::remove(state("before"));
  fs::remove_all(state("modules"));
  return print_status(options);
}

}  // namespace rdmalab::commands
