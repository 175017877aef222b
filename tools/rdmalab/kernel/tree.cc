// SPDX-License-Identifier: GPL-2.0
// A user's own tree. It is built in the cache, incrementally, and never written to.

#include <set>

#include "base/hash.h"
#include "kernel/compile.h"
#include "kernel/kernel.h"

namespace rdmalab {
namespace {

Config own_config(const fs::path& tree) {
  return fs::exists(tree / ".config") ? parse_config(read_file(tree / ".config")) : Config();
}

std::string digest_of_build(const fs::path& objects) {
  Hash hash;
  hash.add_file(objects / "vmlinux");
  for (const std::string& module : lines(read_file(objects / "modules.order")))
    hash.add_file((objects / module).replace_extension(".ko"));
  return hash.hex();
}

Command git_in(const KernelName& kernel, const Strings& arguments) {
  Command git{.argv = {"git"}, .cwd = kernel.name};
  append(git.argv, arguments);
  if (!kernel.objects.empty()) git.env["GIT_OBJECT_DIRECTORY"] = kernel.objects;
  return git;
}

std::string commit_of(const KernelName& kernel) {
  const Output commit =
      capture(git_in(kernel, {"rev-parse", "--verify", "--quiet", "--end-of-options",
                              kernel.revision + "^{commit}"}));
  if (commit.status != 0)
    throw Error("{} has no git revision \"{}\"", kernel.name, kernel.revision);
  return trim(commit.out);
}

// An index of our own leaves no trace in the user's repository, as a worktree would.
fs::path check_out(Step& step, const KernelName& kernel, const fs::path& folder) {
  const fs::path tree = kernel.name;
  fs::path checkout = folder / "tree";
  fs::create_directories(checkout);
  fs::remove(folder / "index.lock");
  Command git =
      git_in(kernel, {"--work-tree", checkout, "read-tree", "--reset", "-u", commit_of(kernel)});
  git.env["GIT_INDEX_FILE"] = folder / "index";
  step.run(git);
  fs::remove(checkout / ".config");
  if (fs::exists(tree / ".config")) fs::copy_file(tree / ".config", checkout / ".config");
  return checkout;
}

Strings check_tree(Cache& cache, const KernelName& kernel) {
  check_source(kernel.name);
  if (is_within(cache.root(), fs::canonical(kernel.name)))
    throw Error("the cache is inside {}; set XDG_CACHE_HOME to a folder outside it", kernel.name);
  if (!kernel.revision.empty()) commit_of(kernel);
  return {"kernel"};
}

// A revision is checked out under the lock of its build, which lasts as long as the result.
Kernel obtain_tree(Cache& cache, const KernelName& name) {
  const fs::path tree = fs::canonical(name.name);
  const bool is_revision = !name.revision.empty();
  Kernel kernel;
  kernel.name = is_revision ? fmt::format("{} at {}", name.name, name.revision) : name.name;
  kernel.lineage = (is_revision ? "base-" : "tree-") + Hash().add(tree.native()).hex();

  Fd lock = cache.update("work/" + kernel.lineage, [&](const Cache::BuildDir& dir) {
    Step step = dir.step(fmt::format("building the kernel in {}{}", tree.string(),
                                     is_revision ? " at " + name.revision : ""));
    kernel.source = is_revision ? check_out(step, name, dir.folder) : tree;
    const KernelBuild build{dir.folder / "source", dir.folder / "objects"};
    mirror_sources(kernel.source, build.source);
    fs::create_directories(build.objects);

    const Config own = own_config(tree);
    if (const Strings missing = missing_options(own, read_fragment("base"));
        !own.empty() && !missing.empty()) {
      progress("the tree's .config lacks options that the lab needs, so the build adds them: " +
               join(missing, " "));
    }
    configure_kernel(step, build, own, own.empty() ? Strings{"small", "base"} : Strings{"base"},
                     name.additions);
    compile_kernel(step, build);

    kernel.key = digest_of_build(build.objects);
    const fs::path folder = cache.entry(
        fmt::format("tree-kernels/{}-{}", kernel.lineage, kernel.key),
        [&](const Cache::BuildDir& entry) { install_kernel(step, build, entry.folder); });
    kernel.release = trim(read_file(folder / "release"));
    kernel.image = folder / "image";
    kernel.headers = build.objects;
    kernel.modules = folder / "lib/modules" / kernel.release;
  });
  kernel.lock = std::make_shared<Fd>(std::move(lock));
  cache.prune("tree-kernels", kKeptBuilds);
  return kernel;
}

}  // namespace

const KernelSource kTree = {[](const std::string& name) { return is_folder(name); }, check_tree,
                            obtain_tree};

void mirror_sources(const fs::path& tree, const fs::path& mirror) {
  std::set<std::string> wanted;
  for (const fs::path& file : sources_below(tree, kMostSourceFiles)) wanted.insert(file);

  fs::create_directories(mirror);
  const size_t prefix = mirror.native().size() + 1;
  for (const auto& entry : fs::recursive_directory_iterator(mirror)) {
    if (entry.is_symlink() && wanted.erase(entry.path().native().substr(prefix)) == 0)
      fs::remove(entry.path());
  }
  for (const std::string& file : wanted) {
    fs::create_directories((mirror / file).parent_path());
    fs::remove_all(mirror / file);
    fs::create_symlink(tree / file, mirror / file);
  }
}

}  // namespace rdmalab
