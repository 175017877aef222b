// SPDX-License-Identifier: GPL-2.0
#include "kernel/kernel.h"

#include "kernel/config.h"
#include "kernel/debian.h"
#include "kernel/running.h"
#include "kernel/tree.h"
#include "util/error.h"
#include "util/hash.h"
#include "util/install.h"

namespace rdmalab {
namespace {

// Raise this when a cached kernel's folder changes its layout.
constexpr std::string_view kLayout = "1";

fs::path entry_name(const KernelSpec& spec) {
  Hash recipe;
  recipe.add(kLayout);
  for (const std::string& fragment : spec.fragments) {
    recipe.add(format_config(read_fragment(fragment)));
  }
  return fmt::format("kernels/{}-{}", spec.name, recipe.hex());
}

Kernel kernel_in(const KernelSpec& spec, const fs::path& folder) {
  const std::string release = trim(read_file(folder / "release"));
  const std::string key = trim(read_file(folder / "key"));
  return {.name = spec.name,
          .release = release,
          .lineage = spec.name + "-" + key,
          .key = key,
          .image = folder / "image",
          .headers = fs::canonical(folder / "headers"),
          .source = folder / "source",
          .modules = folder / "lib/modules" / release};
}

}  // namespace

const std::vector<KernelSpec>& known_kernels() {
  static const std::vector<KernelSpec> kKernels = {
      {"6.1", "6.1", "", {}, "Debian 12's kernel"},
      {"6.12", "6.12", "", {}, "Debian 12's newer kernel"},
      {"6.12-debug",
       "6.12",
       "",
       {"small", "base", "debug"},
       "with KUnit, KASAN, lockdep, kmemleak"},
      {"5.10", "5.10", "bullseye", {"small", "base"}, "built small, from Debian 11's source"},
      {"7.3",
       "7.3",
       "trixie-backports",
       {"small", "base"},
       "built small, from Debian 13's backport"},
  };
  return kKernels;
}

Strings known_kernel_names() {
  Strings names;
  for (const KernelSpec& spec : known_kernels()) names.push_back(spec.name);
  return names;
}

const KernelSpec* find_known_kernel(const std::string& name) {
  for (const KernelSpec& spec : known_kernels()) {
    if (spec.name == name) return &spec;
  }
  return nullptr;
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

bool is_tree(const std::string& name) {
  return find_known_kernel(name) == nullptr && name != kRunningKernel;
}

void check_kernel_name(const std::string& name) {
  if (!is_tree(name)) return;
  std::error_code ignored;
  if (fs::is_directory(name, ignored)) return check_source(name);

  throw Error("unknown kernel \"{}\"; choose {}, {}, or the path of a kernel tree", name,
              join(known_kernel_names(), ", "), kRunningKernel);
}

Kernel obtain_kernel(Cache& cache, const std::string& name, const fs::path& source) {
  check_kernel_name(name);
  if (name == kRunningKernel) return running_kernel(cache, source);
  const KernelSpec* spec = find_known_kernel(name);
  if (spec == nullptr) return tree_kernel(cache, name);

  return kernel_in(*spec, cache.entry(entry_name(*spec), [&](const Cache::Workplace& place) {
    if (spec->fragments.empty()) {
      unpack_debian_kernel(*spec, place);
    } else {
      compile_debian_kernel(*spec, place);
    }
    write_file(place.folder / "key", Hash().add_file(place.folder / "image").hex());
  }));
}

std::optional<Kernel> cached_kernel(Cache& cache, const KernelSpec& spec) {
  const fs::path folder = cache.find(entry_name(spec));
  if (folder.empty()) return std::nullopt;
  return kernel_in(spec, folder);
}

fs::path obtain_source(Cache& cache, const std::string& name) {
  check_kernel_name(name);
  if (name == kRunningKernel) return running_kernel(cache, {}).source;
  const KernelSpec* spec = find_known_kernel(name);
  if (spec == nullptr) return fs::canonical(name);
  if (const auto kernel = cached_kernel(cache, *spec)) return kernel->source;
  return debian_source(cache, *spec);
}

}  // namespace rdmalab
