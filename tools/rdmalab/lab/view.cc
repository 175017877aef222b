// SPDX-License-Identifier: GPL-2.0
#include "lab/view.h"

#include "base/install.h"
#include "base/kmod.h"
#include "vm/programs.h"
#include "vm/root.h"

namespace rdmalab {
namespace {

// The kernel's own modules, where "kernel" is a tree of links.
constexpr const char* kStockFolder = ".stock";
constexpr const char* kVerbsDrivers = "/etc/libibverbs.d";

using Links = std::map<std::string, std::string>;

// A search of links in memory takes a fraction of one over 9p. They lead to the modules that
// modprobe would load, also where the kernel has none of that name.
void add_module_links(const ModuleSet& set, Links& links) {
  ModuleFiles ours = modules_in(set.tree() / "updates");
  for (const fs::path& file : set.user_modules) ours[module_name(file)] = file;
  const fs::path stock = set.kernel.modules / "kernel";
  for (const auto& [name, file] : modules_in(stock)) {
    const fs::path path = file.lexically_relative(stock);
    if (const auto own = ours.extract(name)) {
      links["kernel" / path.parent_path() / own.mapped().filename()] = own.mapped();
    } else {
      links["kernel" / path] = fs::path("/lib/modules") / set.kernel.release / kStockFolder / path;
    }
  }
  for (const auto& [name, file] : ours) links["kernel/rdmalab" / file.filename()] = file;
}

void move_to_root(Cache& cache, const Architecture& arch, const FabricPlan& fabric,
                  protocol::MountHost& view) {
  // Those would hide the root's own.
  std::erase_if(view.visible, [](const fs::path& path) {
    return is_within("/usr/bin", path) || is_within("/usr/lib", path) || path == "/etc";
  });
  Strings programs = {guest_tool(arch)};
  const fs::path helpers = guest_helper(arch, "agent").parent_path();
  for (const fs::path& helper : files_below(helpers)) {
    if (helper.extension() != ".so") programs.push_back(helpers / helper);
  }
  for (const fs::path& program : fabric.programs) programs.push_back(program);
  view.binds.merge(portable_copies(cache, arch, programs));
  view.binds[kHostInGuest] = "/";
  if (is_folder(kVerbsDrivers) && !is_folder(view.root + kVerbsDrivers))
    view.binds[kVerbsDrivers] = kVerbsDrivers;
}

}  // namespace

protocol::Message view_of(const Boot& boot, const fs::path& folder) {
  const auto& [cache, leg, set, fabric, parameters] = boot;
  const Architecture& arch = leg.arch();
  protocol::MountHost view{
      .release = set.kernel.release,
      .root = root_folder(cache, arch, leg.root, leg.packages),
      .overlay = leg.overlay,
      .writable = leg.machine.writable,
      .visible = {folder, cache.root(), guest_tool(arch).parent_path(),
                  guest_helper(arch, "agent").parent_path(), install::data("tools")},
      .binds = {{leg.overlay ? kStockFolder : "kernel",
                 fs::canonical(set.kernel.modules / "kernel")}},
      .type = sharing_for(set.kernel).type,
      .address = split(addresses_of(leg.machine.link ? leg.machine.link->rank : 0)[0], '/')[0]};
  for (const fs::path table : workload_tables()) view.visible.push_back(table.parent_path());
  append(view.visible, leg.visible);
  append(view.visible, fabric.visible);
  if (!view.root.empty()) move_to_root(cache, arch, fabric, view);
  if (!view.root.empty() || leg.overlay || is_folder("/boot"))
    view.binds["/boot/config-" + view.release] = fs::canonical(set.kernel.headers / ".config");

  for (const auto& [place, file] : fabric.replaced) {
    if (fs::is_regular_file(fs::symlink_status(view.root + place))) view.binds[place] = file;
  }

  Links links;
  for (const auto& entry : fs::directory_iterator(fs::canonical(set.tree())))
    links[entry.path().filename()] = entry.path();
  links.erase("kernel");
  if (leg.overlay) add_module_links(set, links);
  std::string data;
  for (const auto& [name, target] : links) data += fmt::format("{1}{0}{2}{0}", '\0', name, target);
  return {view, data};
}

}  // namespace rdmalab
