// SPDX-License-Identifier: GPL-2.0
#include "modules/set_build.h"

#include "base/install.h"
#include "modules/abi.h"
#include "modules/change.h"
#include "modules/layers.h"
#include "modules/reach.h"
#include "modules/stage.h"

namespace rdmalab {
namespace {

constexpr size_t kNamedModules = 12;
constexpr size_t kKeptSets = 32;

void tell_once(const Kernel& kernel, const std::string& note) {
  progress_once(fmt::format("on {}, {}", kernel.name, note));
}

// Without the shim a header differs, and so does every object.
bool is_unshimmed(const Series& series) {
  return std::ranges::any_of(series.left_out(),
                             [](const std::string& name) { return find_patch(name).is_shim; });
}

std::string listed(const Strings& names) {
  if (names.size() <= kNamedModules) return join(names, ", ");
  return fmt::format("{} and {} more", join({names.begin(), names.begin() + kNamedModules}, ", "),
                     names.size() - kNamedModules);
}

// The paths of the kernel's own modules, by their names.
std::map<std::string, std::string> stock_paths(const Kernel& kernel) {
  std::map<std::string, std::string> paths;
  for (const auto& [name, file] : modules_in(kernel.modules / "kernel")) {
    const std::string path = file.lexically_relative(kernel.modules / "kernel");
    paths[name] = path.substr(0, path.rfind(".ko"));
  }
  return paths;
}

// Fills the folder of a module set.
class SetBuild {
 public:
  SetBuild(Cache& cache, const Build& build, const ModuleSet& empty)
      : cache_(cache), build_(build), set_(empty), kernel_(empty.kernel) {}

  void run() {
    install::require({"modules"});
    survey();
    if (build_.own_kernel && reach_.kernel_cause.empty())
      reach_.kernel_cause = "the other side needs one";
    if (reach_.kernel_cause.empty()) {
      check_unbuilt();
      add_header_users();
    }
    add_layers();
    while (reach_.kernel_cause.empty() && !build()) lay_overlay();
    if (!reach_.kernel_cause.empty()) build_with_kernel();
    write_file(set_.folder / "notes", join(notes_, "\n"));
  }

 private:
  void tell(const std::string& note) {
    notes_.push_back(note);
    tell_once(kernel_, note);
  }

  void lay_overlay() {
    overlay_ = make_overlay(cache_, kernel_, series_, set_.folder / "patched");
    for (const std::string& note : overlay_.notes) tell(note);
    if (build_.counted_against)
      before_ = files_before(cache_, kernel_, *build_.counted_against, overlay_);
  }

  void survey() {
    lay_overlay();
    Sources sources(cache_, set_.kernel, overlay_);
    reach_ = find_reach(sources, build_);
  }

  void check_unbuilt() {
    if (reach_.unbuilt.empty()) return;
    check_built(reach_, build_, kernel_.name);
    const std::string text =
        "the kernel's configuration builds nothing from " + listed(reach_.unbuilt);
    const auto is_built = [&](const fs::path& file) {
      return contains(words(".c .h .S"), file.extension().native()) &&
             !contains(reach_.unbuilt, file.native());
    };
    if (set_.own_kernel ? std::ranges::none_of(overlay_.changed, is_built)
                        : reach_.modules.empty() && reach_.by_rdma_header.empty())
      throw Error("on {}, {}; choose a kernel that does with -k", kernel_.name, text);
    tell(text);
  }

  void add_header_users() {
    Strings kept;
    for (const Layer& layer : missing_layers(set_.kernel)) {
      for (const std::string& module : layer.modules) reach_.by_rdma_header.erase(module);
    }
    for (const std::string& module : reach_.by_rdma_header) {
      if (build_.for_hardware || !needs_hardware(module)) reach_.modules.insert(module);
      if (!reach_.modules.contains(module)) kept.push_back(module_name(module));
    }
    if (!kept.empty())
      tell("a changed header also reaches drivers whose devices no guest has: " + listed(kept));
  }

  // The modules of a layer need each other.
  void add_layers() {
    layers_.clear();
    Sources sources(cache_, set_.kernel, overlay_);
    for (const Layer& layer : missing_layers(set_.kernel)) {
      if (!build_.missing_layers &&
          std::ranges::find_first_of(layer.modules, reach_.modules) == layer.modules.end())
        continue;
      for (const std::string& module : layer.modules) {
        if (sources.find_module(module)) layers_.insert(module);
      }
    }
  }

  void build_with_kernel() {
    if (kernel_.image.empty())
      throw Error("{}, and only the exports of modules can be compared", reach_.kernel_cause);
    tell(
        fmt::format("{}, so this takes a kernel build. It has the modules of the lab, of the patch "
                    "and of RDMA's upper layers",
                    reach_.kernel_cause));
    Paths wanted = reach_.modules;
    const ModuleIndex index(kernel_.modules);
    const ModuleFiles files = modules_in(kernel_.modules / "kernel");
    for (const auto& [name, path] : stock_paths(kernel_)) {
      if (!needs_hardware(path) && !is_within(path, "fs") &&
          contains(split(index.info(files.at(name), "depends"), ','), "ib_core"))
        wanted.insert(path);
    }
    Strings names;
    for (const std::string& path : wanted) names.push_back(module_name(path));
    set_.kernel = rebuild_kernel(cache_, kernel_, build_.kernel.additions, overlay_, names);
    set_.own_kernel = true;
    write_file(set_.folder / "kernel", set_.kernel.key);
    survey();
    check_unbuilt();
    add_layers();
    build();
  }

  // What would replace most objects has a folder of its own, so that the usual one stays warm.
  std::string work_name(const char* flavour) const {
    return fmt::format("work/{}-{}{}{}{}", set_.kernel.lineage,
                       !series_.stock && is_unshimmed(series_) ? "unshimmed" : flavour,
                       build_.for_gdb ? "-gdb" : "", build_.without_lab ? "-bare" : "",
                       users_toolchain().empty() ? "" : "-tools");
  }

  // Returns false, and widens the reach, if the kernel would refuse others of its modules now.
  bool build() {
    const char* flavour = series_.stock ? "stock" : "patched";
    bool done = false;
    Cache::update(cache_.workspace(work_name(flavour)), [&](const Cache::BuildDir& work) {
      Step step = work.step(fmt::format("building the {} modules for {}", flavour, kernel_.name));
      compile_counted(step, work.folder);
      done = !widen_for_crcs(work.folder / "stage");
      if (done) publish(step, work.folder / "stage");
    });
    return done;
  }

  bool follows_crcs() const {
    return series_.has_changes() && !build_.allow_abi_change && !is_unshimmed(series_);
  }

  // The compiler's complaints must be of the user's own text.
  void compile_counted(Step& step, const fs::path& work) {
    try {
      compile(step, work, build_.counted_against.has_value());
    } catch (const Error&) {
      if (plan_.counters == 0) throw;
      lay_overlay();
      plan_ = {.uncounted = {"all of it, which does not compile with counters"}};
      compile(step, work, false);
    }
  }

  void compile(Step& step, const fs::path& work, bool counted) {
    // Each rebuilt kernel has headers of its own, and their times say nothing.
    if (set_.own_kernel) fs::remove_all(work / "stage");
    // Nor does Kbuild notice another compiler.
    const std::string tools = toolchain_key(build_.arch());
    if (!fs::exists(work / "tools") || read_file(work / "tools") != tools)
      fs::remove_all(work / "stage");
    write_file(work / "tools", tools);
    Paths modules = reach_.modules;
    modules.insert(layers_.begin(), layers_.end());
    if (!set_.kernel.has("RDMA_RXE")) modules.insert("drivers/infiniband/sw/rxe/rdma_rxe");
    if (!set_.kernel.has("RDMA_SIW")) modules.insert("drivers/infiniband/sw/siw/siw");
    Sources sources(cache_, set_.kernel, overlay_);
    const std::string folders =
        stage_modules(sources, modules, reach_.headers, !series_.stock || build_.for_gdb, work);
    add_file_flags(sources, build_.file_flags);
    if (counted) plan_ = count_change(sources, before_, set_.own_kernel, set_.counted_source());
    if (build_.hooked)
      hooks_ = hook_files(sources, *build_.hooked, plan_, set_.own_kernel, set_.counted_source());
    Strings argv = {install::data("tools/modules/build.sh"), set_.kernel.headers, kernel_.source,
                    work / "stage"};
    argv.emplace_back("CONFIG_WERROR=");
    if (kernel_.image.empty()) argv.emplace_back("KBUILD_MODPOST_WARN=1");
    step.run(with_toolchain(
        build_.arch(), argv,
        {{"LAB", build_.without_lab ? "" : "1"},
         {"FOR_GDB", build_.for_gdb ? "1" : ""},
         {"SERIES", series_.stock ? "" : kAllSeries},
         {"FOLDERS", folders},
         {"RDMALAB_PATCHED", overlay_.folder},
         {"ALLOW_ABI_CHANGE", build_.allow_abi_change || follows_crcs() ? "1" : "0"}}));
  }

  bool widen_for_crcs(const fs::path& stage) {
    if (!follows_crcs() || set_.own_kernel) return false;
    ModuleFiles ours;
    for (const fs::path& file : built_modules(stage)) ours[module_name(file)] = file;
    const AbiReport abi = compare_abi(ours, kernel_.modules);
    if (!reach_.stale_built_in.empty() && !abi.compatible()) {
      reach_.kernel_cause = reach_.stale_built_in + ", and CRCs change";
      return true;
    }
    if (!reach_.stale_built_in.empty())
      tell(reach_.stale_built_in + "; no CRC changes, so the image stays as it is");

    const size_t before = reach_.modules.size();
    const auto paths =
        abi.refused.empty() ? std::map<std::string, std::string>() : stock_paths(kernel_);
    Strings refused;
    for (const auto& [name, symbols] : abi.refused) {
      refused.push_back(name);
      if (paths.contains(name)) reach_.modules.insert(paths.at(name));
    }
    Strings broken;
    for (const auto& [name, symbols] : abi.refused) {
      if (std::ranges::find_first_of(symbols, abi.removed) != symbols.end())
        broken.push_back(fmt::format("{} ({})", name, join(symbols, ", ")));
    }
    write_file(set_.folder / "broken", listed(broken));
    const bool wider = reach_.modules.size() > before;
    Strings changed = abi.changed;
    append(changed, abi.removed);
    if (refused.size() > broken.size()) {
      tell(fmt::format("the exports {} change, so {}: {}", listed(changed),
                       wider ? "their users are built too, unless you pass --allow-abi-change"
                             : "the kernel will refuse modules whose source is not here",
                       listed(refused)));
    }
    return wider;
  }

  // The copy stays in `work` with the module's own time, since an edit leaves most modules alone.
  fs::path stripped(Step& step, const fs::path& module, const fs::path& work) const {
    fs::path copy = work / module.filename();
    const auto built = fs::last_write_time(module);
    if (fs::exists(copy) && fs::last_write_time(copy) == built) return copy;
    step.run({{build_.arch().tool("objcopy"), "--strip-debug",
               fmt::format("--add-section={}=/dev/null", kOurMark), module, copy}});
    fs::last_write_time(copy, built);
    return copy;
  }

  void publish(Step& step, const fs::path& stage) {
    // Otherwise this set would be filed under sources that it was not built from.
    if (build_.key(kernel_) != set_.key)
      throw Error("the sources changed during the build; run the command again");
    for (const fs::path& folder : {set_.shipped(), set_.lab_modules(), set_.unstripped()})
      fs::create_directories(folder);
    Strings outer;
    for (const fs::path& module : built_modules(stage)) {
      const bool is_lab = is_within(module, stage / "lab");
      fs::copy_file(stripped(step, module, stage.parent_path()),
                    (is_lab ? set_.lab_modules() : set_.shipped()) / module.filename());
      fs::copy_file(module, set_.unstripped() / module.filename());
      const fs::path path = module.lexically_relative(stage).replace_extension();
      if (!is_lab && !is_staged(path.parent_path() / "Makefile") && !layers_.contains(path))
        outer.push_back(module_name(module));
    }
    if (!outer.empty()) tell("these take the place of the kernel's own modules: " + listed(outer));
    write_file(set_.folder / "reached", join({reach_.modules.begin(), reach_.modules.end()}, "\n"));
    Strings changed;
    for (const std::string& path : reach_.modules) changed.push_back(module_name(path));
    if (contains(changed, "rdma_rxe")) changed.emplace_back("rdmasim_ib");
    write_file(set_.folder / "changed", join(changed, "\n"));
    write_file(set_.folder / "built-in", fs::canonical(stage).native());
    write_file(set_.folder / "plan", plan_.text());
    write_file(set_.folder / "hooks", hooks_text(hooks_));
    for (const std::string& file : build_.hooked.value_or(Paths())) {
      if (std::ranges::count(hooks_, file, &Hook::file) == 0)
        tell(fmt::format("no module has a function of {}, so it has no place to disturb", file));
    }
    if (build_.without_lab) return;
    publish_sources(stage);
    index_modules(cache_, step, set_);
  }

  void publish_sources(const fs::path& stage) const {
    for (const fs::path& file : sources_below(stage, kMostStagedFiles)) {
      fs::create_directories((set_.source() / file).parent_path());
      fs::copy_file(stage / file, set_.source() / file);
    }
    fs::copy(stage / "include", set_.headers(), fs::copy_options::recursive);
    fs::create_directory(set_.headers() / "rdmasim");
    for (const fs::path header : {"rdmasim/rdmasim.h", "rdmasim/spec.h", "compat/compat.h",
                                  "compat/old.h", "compat/probes.h"}) {
      fs::copy_file(stage / "lab" / header, set_.headers() / "rdmasim" / header.filename());
    }
    fs::copy_file(stage / "Module.symvers", set_.symbols());
    fs::copy_file(stage / "applied", set_.folder / "applied");
  }

  Cache& cache_;
  const Build& build_;
  const Series& series_ = build_.series;
  ModuleSet set_;
  const Kernel kernel_;  // as the user named it
  Overlay overlay_;
  Reach reach_;
  Paths layers_;  // their modules, which the kernel lacks
  Texts before_;
  CoveragePlan plan_;
  Hooks hooks_;
  Strings notes_;
};

}  // namespace

ModuleSet obtain_module_set(Cache& cache, const Kernel& kernel, const Build& build) {
  const std::string key = build.key(kernel);
  bool is_new = false;
  const fs::path folder = cache.entry("sets/" + key, [&](const Cache::BuildDir& entry) {
    SetBuild(cache, build, {kernel, key, entry.folder}).run();
    is_new = true;
    cache.prune("sets", kKeptSets);
  });
  const bool own_kernel = fs::exists(folder / "kernel");
  const auto booted =
      own_kernel ? find_rebuilt_kernel(cache, kernel, read_file(folder / "kernel")) : kernel;
  if (!booted) {
    cache.discard("sets/" + key);
    return obtain_module_set(cache, kernel, build);
  }
  if (!build.is_only_compared && fs::exists(folder / "broken") &&
      !fs::is_empty(folder / "broken")) {
    throw Error(
        "on {}, the change removes exports that these modules use: {}. Change those too, or pass "
        "--allow-abi-change",
        kernel.name, read_file(folder / "broken"));
  }
  for (const std::string& note : lines(read_file(folder / "notes"))) tell_once(kernel, note);
  ModuleSet set{*booted, key, folder, own_kernel, is_new};
  set.originals[set.built_in() / ""] = "";
  if (build.counted_against)
    set.counted =
        std::make_shared<CoveragePlan>(CoveragePlan::from_text(read_file(folder / "plan")));
  return set;
}

}  // namespace rdmalab
