// SPDX-License-Identifier: GPL-2.0
#include "kernel/kernel.h"

#include "base/install.h"
#include "kernel/debian.h"

namespace rdmalab {
namespace {

// The first that has a name supplies it.
const KernelSource* find_source(const std::string& name) {
  for (const KernelSource* source : {&kDebian, &kRunning, &kTree}) {
    if (source->has(name)) return source;
  }
  return nullptr;
}

}  // namespace

const KernelSource& source_of(const KernelName& kernel) {
  const KernelSource* source = find_source(kernel.name);
  if (source == nullptr) {
    throw Error("unknown kernel \"{}\"; choose {}, {}, or the path of a kernel tree", kernel.name,
                join(each(debian_kernels(), &DebianKernel::name), ", "), kRunningKernel);
  }
  if (!kernel.revision.empty() && source != &kTree)
    throw Error("--base goes with -k and the path of a git tree");
  return *source;
}

bool is_tree(const std::string& name) {
  return find_source(name) == &kTree;
}

std::string KernelName::identity() const {
  return is_tree(name) ? fmt::format("{}\n{}", fs::canonical(name).string(), revision) : name;
}

fs::path Kernel::packed_image() const {
  const fs::path packed = image.parent_path() / "boot" / ("vmlinuz-" + release);
  return fs::exists(packed) ? packed : image;
}

bool Kernel::has(const std::string& option) const {
  return contains(read_file(headers / ".config"), "\nCONFIG_" + option + "=");
}

void check_source(const fs::path& tree) {
  output_of({{install::data("tools/modules/check-source.sh"), tree}});
}

}  // namespace rdmalab
