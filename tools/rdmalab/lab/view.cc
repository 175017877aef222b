// SPDX-License-Identifier: GPL-2.0
// The files that a guest sees.

#include "base/install.h"
#include "base/kmod.h"
#include "lab/guest.h"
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

void move_to_root(Cache& cache, const FabricPlan& fabric, protocol::MountHost& view) {
  // Those would hide the root's own.
  std::erase_if(view.visible, [](const fs::path& path) {
    return is_within("/usr/bin", path) || is_within("/usr/lib", path) || path == "/etc";
  });
  Strings programs = {guest_tool()};
  const fs::path helpers = guest_helper("agent").parent_path();
  for (const fs::path& helper : files_below(helpers)) programs.push_back(helpers / helper);
  for (const fs::path& program : fabric.programs) programs.push_back(program);
  view.binds.merge(portable_copies(cache, programs));
  view.binds[kHostInGuest] = "/";
  if (is_folder(kVerbsDrivers) && !is_folder(view.root + kVerbsDrivers))
    view.binds[kVerbsDrivers] = kVerbsDrivers;
}

}  // namespace

bool uses_fuse(const Kernel& kernel) {
  const std::string wish = environment("RDMALAB_FILES");
  if (!wish.empty() && wish != "fuse")
    throw Error("RDMALAB_FILES={}: set it to fuse, or not at all", wish);
  if (wish.empty() && kernel.has("9P_FS") && kernel.has("NET_9P_VIRTIO")) return false;
  if (kernel.has("FUSE_FS")) return true;
  throw Error("{} needs CONFIG_FUSE_FS{} to see the host's files", kernel.name,
              wish.empty() ? ", or CONFIG_9P_FS with CONFIG_NET_9P_VIRTIO," : "");
}

protocol::Message view_of(Cache& cache, const Leg& leg, const ModuleSet& set,
                          const FabricPlan& fabric, const fs::path& folder) {
  protocol::MountHost view{.release = set.kernel.release,
                           .root = root_folder(cache, leg.root, leg.packages),
                           .overlay = leg.overlay,
                           .writable = leg.machine.writable,
                           .visible = {folder, cache.root(), guest_tool().parent_path(),
                                       guest_helper("agent").parent_path(), install::data("tools")},
                           .binds = {{leg.overlay ? kStockFolder : "kernel",
                                      fs::canonical(set.kernel.modules / "kernel")}},
                           .fuse = uses_fuse(set.kernel)};
  append(view.visible, leg.visible);
  append(view.visible, fabric.visible);
  if (!view.root.empty()) move_to_root(cache, fabric, view);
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
