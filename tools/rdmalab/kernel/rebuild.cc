// SPDX-License-Identifier: GPL-2.0
#include "kernel/rebuild.h"

#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"

namespace rdmalab {
namespace {

fs::path rebuilt_entry(const std::string& key) {
  return "tree-kernels/rebuilt-" + key;
}

Kernel rebuilt_in(Kernel kernel, const fs::path& folder, const std::string& key) {
  kernel.lineage += "-rebuilt";
  kernel.key = key;
  kernel.headers = folder / "headers";
  return kernel.installed_in(folder);
}

// Copies, since Kbuild writes here, and since a file that loses a patch must get a new time.
void copy_sources(const fs::path& whole, const Overlay& overlay, const fs::path& work) {
  std::map<std::string, const fs::path*> files;
  for (const fs::path& file : sources_below(whole, kMostSourceFiles)) files[file] = &whole;
  for (const std::string& file : overlay.changed) files.erase(file);
  for (const fs::path& file : files_below(overlay.folder)) files[file] = &overlay.folder;

  const fs::path list = work / "files";
  for (const std::string& file : lines(fs::exists(list) ? read_file(list) : "")) {
    if (!files.contains(file)) fs::remove(work / "source" / file);
  }
  std::string names;
  for (const auto& [file, top] : files) {
    if (!fs::is_regular_file(*top / file)) continue;
    put_file(work / "source" / file, read_file(*top / file));
    const fs::path model = fs::exists(whole / file) ? whole / file : *top / file;
    fs::permissions(work / "source" / file,
                    fs::status(model).permissions() | fs::perms::owner_write);
    names += file + "\n";
  }
  write_file(list, names);
}

// The options that a Kconfig file asks about, each with the value that turns it on.
Config options_in(const fs::path& file) {
  Config options;
  std::string name;
  for (const std::string& line : lines(fs::is_regular_file(file) ? read_file(file) : "")) {
    const Strings word = words(line);
    if (word.size() < 2) continue;
    if (word[0] == "config" || word[0] == "menuconfig") name = "CONFIG_" + word[1];
    if (!name.empty() && word[1].starts_with('"') && (word[0] == "bool" || word[0] == "tristate"))
      options[std::exchange(name, "")] = word[0] == "bool" ? "y" : "m";
  }
  return options;
}

Config added_options(const fs::path& whole, const Overlay& overlay) {
  Config added, old;
  for (const fs::path file : overlay.changed) {
    if (!file.filename().native().starts_with("Kconfig")) continue;
    added.merge(options_in(overlay.folder / file));
    old.merge(options_in(whole / file));
  }
  std::erase_if(added, [&](const auto& option) { return old.contains(option.first); });
  return added;
}

void trim_config(Step& step, const KernelBuild& build, const Kernel& kernel,
                 const Strings& modules) {
  const ModuleFiles files = modules_in(kernel.modules / "kernel");
  merge_config(step, build, read_fragments({"distribution", "rebuild"}, build.arch));
  run_kconfig(step, build, {"olddefconfig"});

  Strings wanted = modules;
  append(wanted, words("crc32c_generic crc32_generic virtio_blk"));
  std::string lsmod = "Module\n";
  const ModuleIndex index(kernel.modules);
  for (size_t i = 0; i < wanted.size(); ++i) {
    lsmod += wanted[i] + " 0 0\n";
    if (!files.contains(wanted[i])) continue;
    for (const std::string& needed : split(index.info(files.at(wanted[i]), "depends"), ',')) {
      if (!contains(wanted, module_name(needed))) wanted.push_back(module_name(needed));
    }
  }
  write_file(build.objects / ".lsmod", lsmod);
  run_kconfig(step, build, {"LSMOD=.lsmod", "localmodconfig"});
}

// What Kbuild needs to build modules outside the tree.
void copy_headers(Step& step, const KernelBuild& build, const fs::path& headers) {
  const fs::path tree = build.objects, arch = build.arch.folder;
  Strings copy = {"cp", "-a", "--parents", "-t", headers};
  for (const fs::path& part :
       std::vector<fs::path>{"Makefile", "GNUmakefile", ".config", "Module.symvers", "vmlinux",
                             "include", "scripts", "tools/objtool/objtool", arch / "Makefile",
                             arch / "include", arch / "kernel/module.lds"}) {
    if (fs::exists(tree / part)) copy.push_back(part);
  }
  fs::create_directories(headers);
  step.run({.argv = copy, .cwd = tree});
}

}  // namespace

Kernel rebuild_kernel(Cache& cache, const Kernel& kernel, const Additions& additions,
                      const Overlay& overlay, const Strings& modules) {
  install::require({"kernel"});
  const fs::path whole = whole_source(cache, kernel);
  Hash hash;
  hash.add(kernel.key)
      .add_folder(overlay.folder)
      .add(join(modules, " "))
      .add(additions.text(*kernel.arch))
      .add(toolchain_key(*kernel.arch));
  for (const std::string& file : overlay.changed) hash.add(file);
  const std::string key = hash.add_folder(install::data("qemu/config")).hex();

  const fs::path folder = cache.entry(rebuilt_entry(key), [&](const Cache::BuildDir& entry) {
    Cache::update(
        cache.workspace("work/rebuild-" + kernel.lineage), [&](const Cache::BuildDir& work) {
          Step step = work.step(fmt::format("building the kernel {} again", kernel.name));
          copy_sources(whole, overlay, work.folder);
          const KernelBuild build{*kernel.arch, work.folder / "source", work.folder / "source"};
          const Config own = config_in(kernel.headers), added = added_options(whole, overlay);
          write_file(build.objects / ".config", format_config(own));
          if (is_distributions(own)) trim_config(step, build, kernel, modules);
          merge_config(step, build, added);
          configure_kernel(step, build, config_in(build.objects), {}, needed_fragments(own),
                           additions);
          const Config result = config_in(build.objects);
          for (const auto& [name, value] : added) {
            progress(result.contains(name) && result.at(name) != "n"
                         ? "turning on the new option " + name
                         : "the new option " + name + " stays off: what it depends on is off");
          }
          compile_kernel(step, build);
          install_kernel(step, build, entry.folder);
          copy_headers(step, build, entry.folder / "headers");
        });
    cache.prune("tree-kernels", kKeptBuilds);
  });
  return rebuilt_in(kernel, folder, key);
}

std::optional<Kernel> find_rebuilt_kernel(Cache& cache, const Kernel& kernel,
                                          const std::string& key) {
  const fs::path folder = cache.find(rebuilt_entry(key));
  return folder.empty() ? std::nullopt : std::optional(rebuilt_in(kernel, folder, key));
}

}  // namespace rdmalab
