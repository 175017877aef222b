// SPDX-License-Identifier: GPL-2.0
#include "kernel/kernel.h"

#include "base/hash.h"
#include "base/install.h"
#include "base/pattern.h"
#include "kernel/debian.h"

namespace rdmalab {
namespace {

// The first that has a name supplies it.
const KernelSource* find_source(const std::string& name) {
  for (const KernelSource* source : {&kDebian, &kRunning, &kPackages, &kTree, &kDebianVersion}) {
    if (source->has(name)) return source;
  }
  return nullptr;
}

}  // namespace

const KernelSource& source_of(const KernelName& kernel) {
  const KernelSource* source = find_source(kernel.name);
  if (source == nullptr) {
    throw Error(
        "unknown kernel \"{}\"; choose {}, {}, a version that \"rdmalab kernels --available\" "
        "lists, or the path of a kernel tree or of its packages",
        kernel.name, join(each(debian_kernels(), &DebianKernel::name), ", "), kRunningKernel);
  }
  if (!kernel.revision.empty() && source != &kTree)
    throw Error("--base goes with -k and the path of a git tree");
  return *source;
}

void refuse_options(const KernelName& kernel) {
  if (kernel.additions.options.empty() || kernel.debug) return;
  Strings compiled;
  for (const DebianKernel& spec : debian_kernels()) {
    if (!spec.fragments.empty()) compiled.push_back(spec.name);
  }
  throw Error(
      "--config is for a kernel that is compiled, and {} comes finished; use -k with {} or a tree",
      kernel.name, join(compiled, ", "));
}

bool is_tree(const std::string& name) {
  return find_source(name) == &kTree;
}

std::string KernelName::identity() const {
  return fmt::format("{}\n{}\n{}\n{}", is_tree(name) ? fs::canonical(name).string() : name,
                     revision, arch->debian, debug);
}

Kernel Kernel::installed_in(const fs::path& folder) const {
  Kernel kernel = *this;
  kernel.release = trim(read_file(folder / "release"));
  kernel.image = folder / "image";
  kernel.modules = folder / "lib/modules" / kernel.release;
  if (headers.empty()) kernel.headers = fs::canonical(folder / "headers");
  kernel.config = read_file(kernel.headers / ".config");
  return kernel;
}

fs::path Kernel::packed_image() const {
  const fs::path packed = image.parent_path() / "boot" / ("vmlinuz-" + release);
  return fs::exists(packed) ? packed : image;
}

std::string Kernel::version() const {
  static const Pattern kHeading("# Linux/[^ ]+ ([0-9.]+)");
  const Strings found = kHeading.find(config);
  return found.empty() ? release : found[1];
}

bool Kernel::has(const std::string& option) const {
  return contains(config, "\nCONFIG_" + option + "=");
}

fs::path whole_source(Cache& cache, const Kernel& kernel) {
  if (kernel.tarball.empty()) return kernel.source;
  const std::string name = "sources/whole-" + Hash().add_identity(kernel.tarball).hex();
  return cache.entry(name, [&](const Cache::BuildDir& dir) {
    Step step = dir.step(fmt::format("unpacking all the source of Linux {} (once)", kernel.name));
    unpack_source(step, kernel.tarball, dir.folder / "source");
  }) / "source";
}

void check_source(const fs::path& tree) {
  output_of({{install::data("tools/modules/check-source.sh"), tree}});
}

}  // namespace rdmalab
