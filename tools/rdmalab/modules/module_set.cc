// SPDX-License-Identifier: GPL-2.0
#include "modules/module_set.h"

#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptSets = 32;
constexpr size_t kMostStagedFiles = 10'000;

std::string key_of(const Kernel& kernel, const Series& series) {
  Hash hash;
  hash.add(kernel.key).add(series.stock ? "stock" : "patched").add(join(series.omit, " "));
  hash.add(series.allow_abi_change ? "any ABI" : "the kernel's ABI")
      .add(series.for_gdb ? "gdb" : "");
  for (const UserPatch& patch : series.patches) hash.add(patch.name).add(patch.diff);
  for (const char* folder : {"drivers", "include", "tools/modules"})
    hash.add_folder(install::data(folder));
  for (const std::string& name : staged_folders()) {
    const fs::path folder = kernel.source / name;
    for (const fs::path& file : sources_below(folder, kMostStagedFiles))
      hash.add_file(folder / file);
  }
  return hash.add_file(install::data("Kbuild")).add_file(install::data("VERSION")).hex();
}

// For stock, only the drivers that the kernel was built without.
std::string folders_to_build(const Kernel& kernel, const Series& series) {
  if (!series.stock || !series.patches.empty()) return "core rxe siw";
  return fmt::format("{} {}", kernel.has("RDMA_RXE") ? "" : "rxe",
                     kernel.has("RDMA_SIW") ? "" : "siw");
}

// These differ in every object: without the shim, a header does.
std::string work_folder(const Kernel& kernel, const Series& series) {
  const bool unshimmed = std::ranges::any_of(
      series.omit, [](const std::string& name) { return find_patch(name).is_shim; });
  const char* flavour = series.stock ? "stock" : unshimmed ? "unshimmed" : "patched";
  return fmt::format("work/{}-{}{}", kernel.lineage, flavour, series.for_gdb ? "-gdb" : "");
}

void report_fuzz(const Kernel& kernel, const Strings& notes) {
  for (const std::string& note : notes) progress(fmt::format("on {}, {}", kernel.name, note));
}

// Returns the notes on fuzz.
Strings build_set(Step& step, const fs::path& work, const Kernel& kernel, const Series& series) {
  Command command{.argv = {install::data("tools/modules/build.sh"), kernel.headers, kernel.source,
                           work / "stage"},
                  .env = {{"LAB", "1"},
                          {"FOR_GDB", series.for_gdb ? "1" : ""},
                          {"SERIES", series.stock ? "" : "features extras"},
                          {"OMIT", join(series.omit, " ")},
                          {"FOLDERS", folders_to_build(kernel, series)},
                          {"RDMALAB_PATCHED", series.patches.empty() ? "" : work / "patched"},
                          {"ALLOW_ABI_CHANGE", series.allow_abi_change ? "1" : "0"}}};
  Strings notes;
  if (!series.patches.empty()) {
    step.run({{install::data("tools/modules/patch-source.sh"), kernel.source, work / "patched"},
              command.env});
  }
  for (const UserPatch& patch : series.patches)
    append(notes, apply_user_patch(patch, work / "patched"));
  report_fuzz(kernel, notes);
  step.run(command);
  return notes;
}

void publish(const Cache& cache, Step& step, const fs::path& stage, const ModuleSet& set) {
  fs::create_directories(set.shipped());
  fs::create_directories(set.lab_modules());
  fs::create_directories(set.unstripped());
  for (const fs::path& module : built_modules(stage)) {
    const fs::path folder = is_within(module, stage / "lab") ? set.lab_modules() : set.shipped();
    step.run({{"strip", "--strip-debug", "-o", folder / module.filename(), module}});
    fs::copy_file(module, set.unstripped() / module.filename());
  }
  for (const fs::path& file : sources_below(stage, kMostStagedFiles)) {
    fs::create_directories((set.source() / file).parent_path());
    fs::copy_file(stage / file, set.source() / file);
  }
  write_file(set.folder / "built-in", fs::canonical(stage).native());
  fs::copy(stage / "include", set.headers(), fs::copy_options::recursive);
  fs::create_directory(set.headers() / "rdmasim");
  for (const fs::path header : {"rdmasim/rdmasim.h", "rdmasim/spec.h", "rdmasim/shape.h",
                                "compat/compat.h", "compat/probes.h"}) {
    fs::copy_file(stage / "lab" / header, set.headers() / "rdmasim" / header.filename());
  }
  fs::copy_file(stage / "Module.symvers", set.symbols());
  fs::copy_file(stage / "applied", set.folder / "applied");
  index_modules(cache, step, set);
}

}  // namespace

Strings ModuleSet::user_module_names() const {
  Strings names;
  for (const fs::path& file : user_modules) names.push_back(module_name(file));
  return names;
}

void index_modules(const Cache& cache, Step& step, const ModuleSet& set) {
  const Kernel& kernel = set.kernel;
  link_within(cache, kernel.headers, set.tree() / "build");
  for (const char* name :
       {"kernel", "modules.order", "modules.builtin", "modules.builtin.modinfo"}) {
    if (fs::exists(kernel.modules / name))
      link_within(cache, kernel.modules / name, set.tree() / name);
  }
  // The host's depmod.d must not decide whether our module or the stock one wins.
  const fs::path root = set.root.empty() ? set.folder : set.root;
  write_file(root / "depmod.conf", "search user updates built-in\n");
  step.run({{"depmod", "-C", root / "depmod.conf", "-b", root, kernel.release}});
}

std::vector<fs::path> built_modules(const fs::path& folder) {
  std::vector<fs::path> modules;
  for (const std::string& line : lines(read_file(folder / "modules.order")))
    modules.push_back((folder / line).lexically_normal().replace_extension(".ko"));
  return modules;
}

ModuleSet obtain_module_set(Cache& cache, const Kernel& kernel, const Series& series) {
  const char* flavour = series.stock ? "stock" : "patched";
  ModuleSet set{kernel, key_of(kernel, series), {}, series.stock};
  bool told = false;
  set.folder = cache.entry("sets/" + set.key, [&](const Cache::BuildDir& entry) {
    set.folder = entry.folder;
    cache.update(work_folder(kernel, series), [&](const Cache::BuildDir& work) {
      install::require({"modules"});
      Step step = work.step(fmt::format("building the {} modules for {}", flavour, kernel.name));
      write_file(set.folder / "fuzz", join(build_set(step, work.folder, kernel, series), "\n"));
      told = true;
      // Otherwise this set would be filed under sources that it was not built from.
      if (key_of(kernel, series) != set.key)
        throw Error("the sources changed during the build; run the command again");
      publish(cache, step, work.folder / "stage", set);
    });
    cache.prune("sets", kKeptSets);
  });
  if (!told) report_fuzz(kernel, lines(read_file(set.folder / "fuzz")));
  return set;
}

}  // namespace rdmalab
