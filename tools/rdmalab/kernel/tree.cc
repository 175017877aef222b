// SPDX-License-Identifier: GPL-2.0
#include "kernel/tree.h"

#include <set>

#include "kernel/compile.h"
#include "util/error.h"
#include "util/hash.h"

namespace rdmalab {
namespace {

constexpr size_t kMostSourceFiles = 500'000;
constexpr size_t kKeptBuilds = 8;

Config own_config(const fs::path& tree) {
  return fs::exists(tree / ".config") ? parse_config(read_file(tree / ".config")) : Config();
}

std::string digest_of_build(const fs::path& objects) {
  Hash hash;
  hash.add_file(objects / "vmlinux");
  for (const std::string& module : lines(read_file(objects / "modules.order"))) {
    hash.add_file((objects / module).replace_extension(".ko"));
  }
  return hash.hex();
}

}  // namespace

void mirror_sources(const fs::path& tree, const fs::path& mirror) {
  std::set<std::string> wanted;
  for (const fs::path& file : sources_below(tree, kMostSourceFiles)) wanted.insert(file);

  fs::create_directories(mirror);
  const size_t prefix = mirror.native().size() + 1;
  for (const auto& entry : fs::recursive_directory_iterator(mirror)) {
    if (entry.is_symlink() && wanted.erase(entry.path().native().substr(prefix)) == 0) {
      fs::remove(entry.path());
    }
  }
  for (const std::string& file : wanted) {
    fs::create_directories((mirror / file).parent_path());
    fs::remove_all(mirror / file);
    fs::create_symlink(tree / file, mirror / file);
  }
}

Kernel tree_kernel(Cache& cache, const std::string& name) {
  check_kernel_toolchain();
  const fs::path tree = fs::canonical(name);
  if (is_within(cache.root(), tree)) {
    throw Error("the cache is inside {}; set XDG_CACHE_HOME to a folder outside it", name);
  }
  Kernel kernel;
  kernel.name = name;
  kernel.lineage = "tree-" + Hash().add(tree.native()).hex();
  kernel.source = tree;

  Fd lock = cache.update("work/" + kernel.lineage, [&](const Cache::Workplace& place) {
    Step step = place.step(fmt::format("building the kernel in {}", tree.string()));
    const KernelBuild build{place.folder / "source", place.folder / "objects"};
    mirror_sources(tree, build.source);
    fs::create_directories(build.objects);

    const Config own = own_config(tree);
    if (const Strings missing = missing_options(own, read_fragment("base"));
        !own.empty() && !missing.empty()) {
      progress("the tree's .config lacks options that the lab needs, so the build adds them: " +
               join(missing, " "));
    }
    configure_kernel(step, build, own, own.empty() ? Strings{"small", "base"} : Strings{"base"});
    compile_kernel(step, build);

    kernel.key = digest_of_build(build.objects);
    const fs::path folder = cache.entry(
        fmt::format("tree-kernels/{}-{}", kernel.lineage, kernel.key),
        [&](const Cache::Workplace& entry) { install_kernel(step, build, entry.folder); });
    kernel.release = trim(read_file(folder / "release"));
    kernel.image = folder / "image";
    kernel.headers = build.objects;
    kernel.modules = folder / "lib/modules" / kernel.release;
  });
  kernel.lock = std::make_shared<Fd>(std::move(lock));
  cache.prune("tree-kernels", kKeptBuilds);
  return kernel;
}

fs::path checkout_of(Cache& cache, const fs::path& tree, const std::string& revision) {
  const Output commit = capture({.argv = {"git", "rev-parse", "--verify", "--quiet",
                                          "--end-of-options", revision + "^{commit}"},
                                 .cwd = tree});
  if (commit.status != 0) throw Error("{} has no git revision \"{}\"", tree.string(), revision);

  fs::path checkout;
  const std::string name = "work/base-" + Hash().add(fs::canonical(tree).native()).hex();
  cache.update(name, [&](const Cache::Workplace& place) {
    checkout = place.folder / "tree";
    fs::create_directories(checkout);
    fs::remove(place.folder / "index.lock");
    // An index of our own leaves no trace in the user's repository, as a worktree would.
    place.step(fmt::format("checking out {}", revision))
        .run({.argv = {"git", "--work-tree", checkout, "read-tree", "--reset", "-u",
                       trim(commit.out)},
              .env = {{"GIT_INDEX_FILE", place.folder / "index"}},
              .cwd = tree});
    fs::remove(checkout / ".config");
    if (fs::exists(tree / ".config")) fs::copy_file(tree / ".config", checkout / ".config");
  });
  return checkout;
}

}  // namespace rdmalab
