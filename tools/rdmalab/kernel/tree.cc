// SPDX-License-Identifier: GPL-2.0
#include "kernel/tree.h"

#include <sys/stat.h>

#include "base/git.h"
#include "base/hash.h"
#include "kernel/built_tree.h"
#include "kernel/partial_build.h"

namespace rdmalab {
namespace {

std::string digest_of_build(const fs::path& objects) {
  Hash hash;
  hash.add_file(objects / "vmlinux");
  for (const fs::path& module : built_modules(objects)) hash.add_file(module);
  return hash.hex();
}

// tar and "cp -p" give new contents an old time. A new link then shows make the change.
bool is_behind(const fs::path& link) {
  struct stat own {
  }, target{};
  return lstat(link.c_str(), &own) == 0 && stat(link.c_str(), &target) == 0 &&
         std::tie(target.st_ctim.tv_sec, target.st_ctim.tv_nsec) >
             std::tie(own.st_mtim.tv_sec, own.st_mtim.tv_nsec);
}

Git git_of(const KernelName& kernel) {
  const Git git = Git::any(source_folder(kernel.name));
  return kernel.objects.empty() ? git : git.with("GIT_OBJECT_DIRECTORY", kernel.objects);
}

// An index of our own leaves no trace in the user's repository, as a worktree would.
fs::path check_out(const KernelName& kernel, const fs::path& folder) {
  const fs::path tree = kernel.name;
  fs::path checkout = folder / "tree";
  fs::create_directories(checkout);
  fs::remove(folder / "index.lock");
  const Git git = git_of(kernel).with("GIT_INDEX_FILE", folder / "index");
  git.run({"-c", "core.sparseCheckout=false", "-c", "core.autocrlf=false", "--work-tree", checkout,
           "read-tree", "--reset", "-u", "--no-recurse-submodules",
           git.commit_of(kernel.revision)});
  fs::remove(checkout / ".config");
  if (fs::exists(tree / ".config")) fs::copy_file(tree / ".config", checkout / ".config");
  return checkout;
}

Strings check_tree(Cache& cache, const KernelName& kernel) {
  const fs::path tree = source_folder(kernel.name);
  check_source(tree);
  if (is_within(cache.root(), tree))
    throw Error("the cache is inside {}; set XDG_CACHE_HOME to a folder outside it", kernel.name);
  if (!kernel.revision.empty()) git_of(kernel).commit_of(kernel.revision);
  const Config own = config_in(kernel.name);
  check_architecture(own, *kernel.arch, kernel.name);
  if (kernel.headers_only && own.empty())
    throw Error("{} has no .config; copy the vendor's there, since CRCs depend on it", kernel.name);
  // Without pahole, Kconfig would drop an option that adds to struct module.
  return {"kernel", kernel.headers_only && is_on(own, "DEBUG_INFO_BTF_MODULES") ? "btf" : ""};
}

// A vendor's file leaves out the options that have their defaults.
Config with_defaults(Step& step, const KernelBuild& build, const Config& own) {
  write_file(build.objects / ".config", format_config(own));
  return run_kconfig(step, build, {"olddefconfig"});
}

void prepare_tree(Step& step, const KernelBuild& build, const Config& own, Kernel& kernel) {
  with_defaults(step, build, own);
  run_kconfig(step, build, {"modules_prepare"});
  put_file(build.objects / "Module.symvers", "");
  kernel.release = trim(read_file(build.objects / "include/config/kernel.release"));
  // Any header can change a CRC.
  Hash key = Hash().add(kernel.lineage).add_file(build.objects / ".config");
  for (const fs::path& folder : {kernel.source, kernel.source / build.arch.folder}) {
    for (const fs::path& file : sources_below(folder / "include", kMostSourceFiles))
      key.add_identity(folder / "include" / file);
  }
  kernel.key = key.hex();
  kernel.modules = build.objects.parent_path() / kernel.release;
  fs::create_directories(kernel.modules / "kernel");
}

Additions additions_of(const KernelName& name) {
  Additions all = name.additions;
  if (name.debug) all.fragments.insert({"debug", "upper", "mlx5"});
  return all;
}

void configure_tree(Step& step, const KernelBuild& build, const Config& own,
                    const KernelName& name) {
  Strings needs = needed_fragments(own);
  const Config needed = read_fragments(needs, build.arch);
  Strings missing = own.empty() ? Strings() : missing_options(own, needed);
  if (!missing.empty()) missing = missing_options(with_defaults(step, build, own), needed);
  if (!missing.empty()) {
    progress("the tree's .config lacks options that the lab needs, so the build adds them: " +
             join(missing, " "));
  }
  const bool large = is_distributions(own);
  if (large) {
    progress(
        "that .config is a distribution's, so the build has no debug information, no signatures, "
        "and only the modules that are needed; --config with CONFIG_NAME=m adds one");
  }
  if (name.debug) needs.emplace_back("checkers");
  configure_kernel(step, build, own,
                   words(own.empty() ? "small"
                         : large     ? "distribution"
                                     : ""),
                   needs, additions_of(name));
}

KernelBuild build_of(const Kernel& kernel) {
  return {*kernel.arch, kernel.workspace->folder / "source", kernel.workspace->folder / "objects"};
}

Step step_of(const char* work, const KernelName& name, const Cache::BuildDir& dir) {
  return dir.step(fmt::format("{} the kernel in {}{}", work, source_folder(name.name).string(),
                              name.revision.empty() ? "" : " at " + name.revision));
}

// A revision is checked out under the lock of its build, which lasts as long as the result.
Kernel obtain_tree(Cache& cache, const KernelName& name) {
  const bool is_revision = !name.revision.empty();
  if (!is_revision && !name.headers_only && !name.debug) {
    if (std::optional<Kernel> built = own_build(cache, name)) return *built;
  }
  const Hash lineage = Hash().add(fs::canonical(name.name).native()).add(toolchain_key(*name.arch));
  Kernel kernel{.arch = name.arch};
  kernel.name = is_revision ? fmt::format("{} at {}", name.name, name.revision) : name.name;
  kernel.lineage = (name.headers_only ? "headers-"
                    : is_revision     ? "base-"
                                      : "tree-") +
                   lineage.hex() + (name.debug ? "-debug" : "");

  kernel.workspace = std::make_shared<Cache::BuildDir>(cache.workspace("work/" + kernel.lineage));
  Cache::update(*kernel.workspace, [&](const Cache::BuildDir& dir) {
    Step step = step_of("preparing", name, dir);
    const KernelBuild build = build_of(kernel);
    kernel.source = is_revision ? check_out(name, dir.folder) : source_folder(name.name);
    kernel.headers = build.objects;
    mirror_sources(kernel.source, build.source);
    fs::create_directories(build.objects);
    if (name.headers_only) return prepare_tree(step, build, config_in(name.name), kernel);
    configure_tree(step, build, config_in(name.name), name);
  });
  kernel.config = read_file(kernel.headers / ".config");
  return kernel;
}

}  // namespace

const KernelSource kTree = {[](const std::string& name) { return is_folder(name); }, check_tree,
                            obtain_tree};

Kernel compile_tree(Cache& cache, const KernelName& name, Kernel configured,
                    const Strings& objects) {
  const KernelBuild build = build_of(configured);
  fs::path folder;
  Cache::update(*configured.workspace, [&](const Cache::BuildDir& dir) {
    Step step = step_of("building", name, dir);
    if (const Config own = config_in(name.name); is_distributions(own)) {
      Config options = parse_config(additions_of(name).text(build.arch));
      options.merge(read_fragments(needed_fragments(own), build.arch));
      compile_partly(step, build, configured.source, options, objects);
    } else {
      compile_kernel(step, build);
    }
    configured.key = digest_of_build(build.objects);
    folder = cache.entry(
        fmt::format("tree-kernels/{}-{}", configured.lineage, configured.key),
        [&](const Cache::BuildDir& entry) { install_kernel(step, build, entry.folder); });
  });
  cache.prune("tree-kernels", kKeptBuilds);
  return configured.installed_in(folder);
}

void mirror_sources(const fs::path& tree, const fs::path& mirror) {
  std::set<std::string> wanted;
  for (const fs::path& file : sources_below(tree, kMostSourceFiles)) wanted.insert(file);

  fs::create_directories(mirror);
  const size_t prefix = mirror.native().size() + 1;
  for (const auto& entry : fs::recursive_directory_iterator(mirror)) {
    if (entry.is_symlink() &&
        (is_behind(entry) || wanted.erase(entry.path().native().substr(prefix)) == 0))
      fs::remove(entry.path());
  }
  for (const std::string& file : wanted) {
    fs::create_directories((mirror / file).parent_path());
    fs::remove_all(mirror / file);
    fs::create_symlink(tree / file, mirror / file);
  }
}

}  // namespace rdmalab
