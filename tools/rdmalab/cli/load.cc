// SPDX-License-Identifier: GPL-2.0
// "load" and "unload", the only commands that touch the running kernel.

#include "base/install.h"
#include "cli/options.h"
#include "live/swap.h"
#include "modules/abi.h"
#include "report/table.h"

namespace rdmalab::cli {
namespace {

int print_status(bool json) {
  const std::vector<LoadedModule> loaded = loaded_stack();
  std::vector<Strings> table = {{"module", "copy", "file"}};
  Json list = Json::array();
  for (const Strings& row : install::table("tools/modules/modules")) {
    const std::string& name = row.at(0);
    const auto module = std::ranges::find(loaded, name, &LoadedModule::name);
    if (module == loaded.end() && contains(row, "optional")) continue;
    const std::string file = module != loaded.end() ? module->file.string() : "";
    const char* copy = module == loaded.end()                          ? "not loaded"
                       : module->is_ours()                             ? "rdmalab"
                       : is_within(file, running_modules() / "kernel") ? "stock"
                                                                       : "other";
    table.push_back({name, copy, file});
    list.push_back({{"name", name}, {"copy", copy}, {"file", file}});
  }
  print(json, {{"modules", list}}, format_table(table));
  if (unfinished_swap())
    progress("a swap has not finished; \"rdmalab unload\" restores the old modules");
  return 0;
}

struct Load {
  SetOptions set;
  std::string from;
  bool status = false, json = false;

  void add_to(CLI::App& app) {
    option(app, "--from", "DIR", from, "Take modules that are already built");
    set.add_build_options(app);
    app.add_flag("--status", status, "Only say which copy of each module is running")
        ->excludes("--from", "--ksrc", "--allow-abi-change");
    app.get_option("--from")->excludes("--ksrc");
    json_flag(app, json);
  }

  fs::path folder() const {
    if (!from.empty()) return from;
    Build build = set.builds(kRunningKernel)[0];
    build.keep_from_guests();
    return Builder({build}).module_set(build).shipped();
  }

  int run() const {
    if (status) return print_status(json);
    const Fd lock = lock_machine();
    ModuleFiles files = modules_in(fs::absolute(folder()));
    std::erase_if(files, [](const auto& file) { return !contains(stack_modules(), file.first); });
    if (!files.contains("ib_core"))
      throw Error("there is no ib_core.ko in {}; \"rdmalab build\" writes one", from);
    check_loadable(files);
    if (AbiReport abi = compare_abi(files, running_modules());
        !abi.compatible() && !set.given.allow_abi_change) {
      append(abi.changed, abi.removed);
      throw Error(
          "these exports differ from the kernel's, so it would refuse {} of its modules: {}. See "
          "\"rdmalab abi\", or pass --allow-abi-change",
          abi.refused.size(), join(abi.changed, ", "));
    }
    load_ours(files);
    return print_status(json);
  }
};

int unload(bool json) {
  const Fd lock = lock_machine();
  unload_ours();
  return print_status(json);
}

}  // namespace

const Subcommand kLoad = {"load", "Swap the running kernel's RDMA modules for ours",
                          action_of<Load>};
const Subcommand kUnload = {"unload", "Swap them back", action_of<JsonOnly<unload>>};

}  // namespace rdmalab::cli
