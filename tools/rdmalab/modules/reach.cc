// SPDX-License-Identifier: GPL-2.0
#include "modules/reach.h"

#include "modules/includes.h"

namespace rdmalab {
namespace {

bool is_within_any(const fs::path& path, const std::string& folders) {
  return std::ranges::any_of(words(folders), [&](const auto& top) { return is_within(path, top); });
}

std::string without_comments(const fs::path& file) {
  return fs::exists(file)
             ? capture({words("gcc -fpreprocessed -dD -E -P -w -xc -")}, read_file(file)).out
             : "";
}

class Search {
 public:
  explicit Search(Sources& sources) : sources_(sources) {}

  void add(const fs::path& path) {
    const std::string name = path.filename();
    const bool is_code = contains(Strings{".c", ".h", ".S"}, path.extension().native());
    const bool is_makefile = (name == "Makefile" || name == "Kbuild") && path.has_parent_path();
    if (is_within(path, "arch") && !is_within(path, sources_.arch().folder) && name != "Kconfig")
      return reach.unbuilt.push_back(path);
    if (name.starts_with("Kconfig")) {
      need_kernel(path.string() + " changes the configuration");
    } else if (is_within_any(path, "arch scripts") || (!is_code && !is_makefile) ||
               (is_makefile && is_within(path, "include"))) {
      need_kernel(path.string() + " is part of the kernel itself");
    } else if (is_makefile) {
      add_makefile(path);
    } else if (fs::exists(sources_.file(path)) && !add_code(path)) {
      reach.unbuilt.push_back(path);
    }
  }

  Reach reach;

 private:
  void need_kernel(const std::string& cause) {
    if (reach.kernel_cause.empty()) reach.kernel_cause = cause;
  }

  void take(const Sources::Items& items, const fs::path& changed) {
    for (const Sources::Item& item : items) {
      if (item.path.ends_with('/')) continue;
      if (item.is_module) reach.modules.insert(item.path);
      if (!item.is_module) need_kernel(changed.string() + " is built in");
    }
  }

  // A change that leaves the list of objects as it was may be to the flags of any of them.
  void add_makefile(const fs::path& path) {
    const Sources::Items old = sources_.items_in(path.parent_path(), false);
    Sources::Items now = sources_.items_in(path.parent_path());
    if (now != old)
      std::erase_if(now, [&](const auto& item) { return std::ranges::count(old, item) > 0; });
    take(now, path);
  }

  // These return whether anything is built from it.
  bool add_code(const fs::path& path) {
    if (path.extension() != ".h") {
      const Sources::Items owners = sources_.owners_of(path);
      take(owners, path);
      if (!owners.empty()) return true;
    }
    if (without_comments(sources_.file(path)) == without_comments(sources_.original(path)))
      return true;
    if (path.extension() != ".h" || !is_staged(path) || is_within(path, "include"))
      return add_users(path);
    take(sources_.items_in(path.parent_path()), path);
    return true;
  }

  bool add_users(const fs::path& path) {
    if (!includes_) includes_.emplace(sources_);
    const bool is_rdma = is_staged(path);
    Paths modules;
    for (const fs::path user : includes_->users_of(path)) {
      if (user.extension() == ".h" && !is_within(user, "include")) reach.headers.insert(user);
      if (user.extension() == ".h" || is_within(user, "arch")) continue;
      for (const Sources::Item& owner : sources_.owners_of(user)) {
        if (owner.is_module) {
          modules.insert(owner.path);
          continue;
        }
        const std::string cause =
            fmt::format("{} reaches {}, which is built in", path.string(), user.string());
        if (!is_rdma) return need_kernel(cause), true;
        reach.stale_built_in = cause;
      }
    }
    // Nothing else would compile a header that only hardware drivers include.
    const bool may_wait = is_rdma && !std::ranges::all_of(modules, needs_hardware);
    (may_wait ? reach.by_rdma_header : reach.modules).insert(modules.begin(), modules.end());
    return !modules.empty();
  }

  Sources& sources_;
  std::optional<Includes> includes_;
};

}  // namespace

Reach find_reach(Sources& sources, const Build& build) {
  Search search(sources);
  for (const std::string& path : sources.overlay.changed) search.add(path);
  search.reach.modules.insert(build.rebuilt.begin(), build.rebuilt.end());
  for (const auto& [path, flags] : build.file_flags) {
    const Sources::Items owners = sources.owners_of(path);
    if (owners.empty() || !owners[0].is_module)
      throw Error("{} cannot have flags of its own: no module is built from it", path);
    for (const Sources::Item& owner : owners) search.reach.modules.insert(owner.path);
  }
  for (const std::string& path : build.hooked.value_or(Paths())) {
    for (const Sources::Item& owner : sources.owners_of(path)) {
      if (owner.is_module) search.reach.modules.insert(owner.path);
    }
  }
  return search.reach;
}

void check_built(const Reach& reach, const Build& build, const std::string& kernel) {
  if (reach.unbuilt.empty() || build.allow_unbuilt) return;
  const size_t more = reach.unbuilt.size() - 1;
  throw Error(
      "on {}, the kernel's configuration builds nothing from {}{}; choose one that does with -k "
      "or --config, or pass --allow-unbuilt to judge only the rest",
      kernel, reach.unbuilt[0], more > 0 ? fmt::format(" and {} more", more) : "");
}

Strings reached_objects(Cache& cache, const Kernel& kernel, const Build& build) {
  const ScratchFolder scratch;
  const Overlay overlay = make_overlay(cache, kernel, build.series, scratch.path() / "patched");
  Sources sources(cache, kernel, overlay);
  const Reach reach = find_reach(sources, build);
  Strings objects;
  for (const std::string& module : reach.modules) objects.push_back(module + ".o");
  for (const std::string& module : reach.by_rdma_header) {
    if (build.for_hardware || !needs_hardware(module)) objects.push_back(module + ".o");
  }
  return objects;
}

bool needs_hardware(const fs::path& module) {
  return is_within(module, "drivers") && !is_staged(module.parent_path() / "Makefile") &&
         !is_within_any(module, "drivers/infiniband/ulp drivers/nvme drivers/block drivers/target");
}

}  // namespace rdmalab
