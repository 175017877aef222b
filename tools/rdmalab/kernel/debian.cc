// SPDX-License-Identifier: GPL-2.0
#include "kernel/debian.h"

#include "base/hash.h"
#include "base/install.h"
#include "kernel/debug.h"
#include "kernel/packages.h"

namespace rdmalab {
namespace {

constexpr std::string_view kHeaders = "linux-headers-", kKbuild = "linux-kbuild-";

void unpack_tarball(Step& step, const fs::path& folder, const std::string& series,
                    Strings members) {
  const std::string name = "linux-source-" + series;
  fs::rename(folder / "usr/src" / (name + ".tar.xz"), folder / kTarball);
  for (std::string& member : members) member = fs::path(name) / member;
  unpack_source(step, folder / kTarball, folder / "source", members);
}

void fetch_source(Step& step, const DebianKernel& spec, const fs::path& folder,
                  const std::string& version, const Strings& members) {
  const std::string name = "linux-source-" + spec.series;
  Apt apt(step, folder, spec.suite, host_architecture());
  if (!apt.unpack_newest(name, version, folder)) {
    if (!version.empty()) {
      throw Error(
          "apt offers no {} of version {}; get the source another way, and name it with --ksrc",
          name, version);
    }
    throw Error("{} has no Linux {} now. In its place it has {}; -k takes any such version",
                spec.suite.empty() ? "this machine's archive" : "Debian's " + words(spec.suite)[0],
                spec.series,
                join(each(apt.search("^linux-source-[0-9]"), &Package::version), ", "));
  }
  unpack_tarball(step, folder, spec.series, members);
  fs::remove_all(folder / "usr");
}

// The compiler that the headers of kImagesRelease name.
constexpr const char* kImagesCompiler = "gcc-12";

bool lacks_images_compiler(const Architecture& arch) {
  return find_program(arch.tool(kImagesCompiler)).empty();
}

// The headers then name it by its path, so that whoever builds against them has it.
void add_compiler(Step& step, Apt& native, const fs::path& folder, const Architecture& arch) {
  const fs::path variables = folder / "headers/.kernelvariables";
  if (!contains(read_file(variables), kImagesCompiler)) return;
  const std::string target = arch.is_foreign() ? "-" + replace_all(arch.triplet(), "_", "-") : "";
  for (const std::string& name :
       {kImagesCompiler + target, replace_all(kImagesCompiler, "gcc", "cpp") + target}) {
    if (!native.unpack_newest(name, "", folder)) throw Error("apt offers no package {}", name);
  }
  step.run({{folder / "usr/bin" / (arch.triplet() + "-" + kImagesCompiler), "--version"}});
  // -B finds the machine's own assembler.
  write_file(variables, read_file(variables) +
                            fmt::format("CC := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)"
                                        "/bin/{0}-{1} -B/usr/bin/{0}-\n",
                                        arch.triplet(), kImagesCompiler));
}

// Both of these leave release, image, headers, source, its tarball and lib/modules in the folder.
void unpack_debian_kernel(const DebianKernel& spec, const Architecture& arch,
                          const Cache::BuildDir& dir) {
  const fs::path& folder = dir.folder;
  Step step = dir.step(fmt::format("fetching Linux {}", spec.name));
  Apt apt(step, folder, spec.suite, arch);
  std::vector<Package> offered =
      apt.search("^linux-(source|image|base|binary|modules|headers|kbuild)-" +
                 replace_all(spec.series, ".", "\\."));
  if (!spec.version.empty())
    std::erase_if(offered, [&](const Package& one) {
      return one.version != spec.version && !one.name.starts_with(kKbuild);
    });
  std::optional<Apt> other;
  Apt& native =
      arch.is_foreign() ? other.emplace(step, folder, spec.suite, host_architecture()) : apt;
  for (const Package& package : choose_kernel_packages(offered, spec.series, arch))
    (package.name.starts_with(kKbuild) ? native : apt).unpack({package}, folder);
  unpack_tarball(step, folder, spec.series, rdma_source());
  arrange_packages(step, folder, arch);
  if (lacks_images_compiler(arch)) add_compiler(step, native, folder, arch);
}

void compile_debian_kernel(const DebianKernel& spec, const KernelName& name,
                           const Cache::BuildDir& dir) {
  const fs::path source = dir.folder / "source";
  Step step = dir.step(fmt::format("building Linux {} (once)", spec.name));
  if (spec.tarball.empty()) {
    fetch_source(step, spec, dir.folder, spec.version, {});
  } else {
    fs::copy_file(spec.tarball, dir.folder / kTarball);
    unpack_source(step, spec.tarball, source);
  }

  const KernelBuild build{*name.arch, source, source};
  const Strings fragments = words(spec.fragments);
  const auto needs = std::ranges::find(fragments, "base");
  configure_kernel(step, build, {}, {fragments.begin(), needs}, {needs, fragments.end()},
                   name.additions);
  compile_kernel(step, build);
  install_kernel(step, build, dir.folder);
  fs::create_directory_symlink("source", dir.folder / "headers");

  // Building modules takes a tenth of the tree.
  fs::rename(source / "drivers/infiniband", dir.folder / "infiniband");
  for (const char* unused :
       {"drivers", "Documentation", "fs", "net", "sound", "tools/testing", "tools/perf"})
    fs::remove_all(source / unused);
  for (const auto& arch : fs::directory_iterator(source / "arch")) {
    if (arch.is_directory() && arch != source / name.arch->folder) fs::remove_all(arch);
  }
  fs::create_directory(source / "drivers");
  fs::rename(dir.folder / "infiniband", source / "drivers/infiniband");
}

fs::path entry_name(const DebianKernel& spec, const KernelName& name) {
  const Architecture& arch = *name.arch;
  // Raise this when a cached kernel's folder changes its layout.
  Hash recipe = Hash().add("2");
  for (const std::string& fragment : words(spec.fragments))
    recipe.add(format_config(read_fragments({fragment}, arch)));
  Additions more = name.additions;
  for (const std::string& fragment : words(spec.fragments)) more.fragments.erase(fragment);
  if (!spec.fragments.empty() && !more.text(arch).empty()) recipe.add(more.text(arch));
  if (!spec.fragments.empty()) recipe.add(toolchain_key(arch));
  if (&arch != &kAmd64) recipe.add(arch.debian);
  if (spec.fragments.empty() && lacks_images_compiler(arch)) recipe.add(kImagesCompiler);
  return fmt::format("kernels/{}-{}", spec.name, recipe.hex());
}

Kernel kernel_in(const DebianKernel& spec, const Architecture* arch, const fs::path& folder) {
  const std::string key = trim(read_file(folder / "key"));
  return Kernel{.name = spec.name,
                .arch = arch,
                .lineage = spec.name + "-" + key,
                .key = key,
                .source = folder / "source",
                .tarball = folder / kTarball}
      .installed_in(folder);
}

Strings check_debian(Cache& cache, const KernelName& kernel) {
  const DebianKernel& spec = *find_debian_kernel(kernel.name);
  if (spec.fragments.empty()) refuse_options(kernel);
  return spec.fragments.empty() || kernel.debug || cached_kernel(cache, spec, kernel)
             ? Strings()
             : Strings{"kernel"};
}

Kernel obtain_debian(Cache& cache, const KernelName& kernel) {
  if (kernel.name.ends_with(kDebugEnding)) {
    KernelName name = kernel;
    return obtain_debug_kernel(cache, name);
  }
  return obtain_debian_kernel(cache, *find_debian_kernel(kernel.name), kernel);
}

}  // namespace

const KernelSource kDebian = {
    [](const std::string& name) { return find_debian_kernel(name) != nullptr; }, check_debian,
    obtain_debian};

Kernel obtain_debian_kernel(Cache& cache, const DebianKernel& spec, const KernelName& name) {
  return kernel_in(
      spec, name.arch, cache.entry(entry_name(spec, name), [&](const Cache::BuildDir& dir) {
        if (spec.fragments.empty()) {
          unpack_debian_kernel(spec, *name.arch, dir);
        } else {
          compile_debian_kernel(spec, name, dir);
        }
        // Two configurations may differ only in their modules.
        write_file(
            dir.folder / "key",
            Hash().add_file(dir.folder / "image").add_file(dir.folder / "headers/.config").hex());
      }));
}

Strings rdma_source() {
  Strings members = install::names_in("tools/modules/folders");
  append(members, {"Makefile", "Kconfig", "scripts"});
  return members;
}

bool is_generic_headers(const std::string& name, const std::string& series,
                        const Architecture& arch) {
  const std::string ending = "-" + arch.debian;
  return name.starts_with(std::string(kHeaders) + series + ".") && name.ends_with(ending) &&
         !name.ends_with("-cloud" + ending) && !name.ends_with("-rt" + ending);
}

const std::vector<DebianKernel>& debian_kernels() {
  static const std::string kSuites = suites_of(kImagesRelease);
  static const std::vector<DebianKernel> kKernels = {
      {"6.1", "6.1", kSuites, "", "Debian 12's kernel"},
      {"6.12", "6.12", kSuites, "", "Debian 12's newer kernel"},
      {"6.12-debug", "6.12", kSuites, kDebugFragments, "with KUnit, KASAN, lockdep, kmemleak"},
      {"5.10", "5.10", "bullseye", "small base", "built small, from Debian 11's source"},
      {"7.3", "7.3", "trixie-backports", "small base", "built small, from Debian 13's backport"},
  };
  return kKernels;
}

const DebianKernel* find_debian_kernel(const std::string& name) {
  const auto found = std::ranges::find(debian_kernels(), name, &DebianKernel::name);
  return found != debian_kernels().end() ? &*found : nullptr;
}

std::optional<Kernel> cached_kernel(Cache& cache, const DebianKernel& spec,
                                    const KernelName& name) {
  const fs::path folder = cache.find(entry_name(spec, name));
  return folder.empty() ? std::nullopt : std::optional(kernel_in(spec, name.arch, folder));
}

std::vector<Package> choose_kernel_packages(const std::vector<Package>& offered,
                                            const std::string& series, const Architecture& arch) {
  std::vector<Package> candidates = offered;
  std::erase_if(candidates,
                [&](const Package& one) { return !is_generic_headers(one.name, series, arch); });
  sort_newest_first(candidates);
  for (const Package& headers : candidates) {
    const std::string release = headers.name.substr(kHeaders.size());
    Strings wanted = {"linux-source-" + series, "linux-image-" + release};
    std::vector<Package> chosen;
    // From Linux 7, the image's package only names those that have its parts.
    const auto choose = [&](const Package& package) {
      chosen.push_back(package);
      for (const std::string& name : package.depends) {
        if ((name.starts_with(kHeaders) || name.starts_with(kKbuild) || name.ends_with(release)) &&
            !contains(wanted, name))
          wanted.push_back(name);
      }
    };
    choose(headers);
    for (size_t i = 0; i < wanted.size(); ++i) {
      const std::string name = wanted[i];
      std::vector<Package> named = offered;
      std::erase_if(named, [&](const Package& one) { return one.name != name; });
      const auto match = std::ranges::find(named, headers.version, &Package::version);
      if (match != named.end()) {
        choose(*match);
      } else if (name.starts_with(kKbuild) && !named.empty()) {
        // The archive drops an old version of the tools, and a newer one serves.
        named.push_back({"", headers.version});
        sort_newest_first(named);
        if (!named[0].name.empty()) chosen.push_back(named[0]);
      }
    }
    if (chosen.size() == wanted.size() + 1) return chosen;
  }
  throw Error(
      "apt offers no Linux {} with image, headers and source of one version. This kernel needs "
      "a mirror of Debian; without one, use -k with a kernel tree",
      series);
}

void unpack_source(Step& step, const fs::path& tarball, const fs::path& folder,
                   const Strings& members) {
  fs::create_directories(folder);
  Strings argv = {"tar", "-xf", tarball, "--no-same-owner", "--strip-components=1"};
  append(argv, members);
  step.run({.argv = argv, .env = {{"XZ_OPT", "-T0"}}, .cwd = folder});
}

fs::path debian_source(Cache& cache, const DebianKernel& spec, const std::string& version) {
  const std::string name =
      "sources/rdma-" + (version.empty() ? spec.series : replace_all(version, ":", "_"));
  return cache.entry(name, [&](const Cache::BuildDir& dir) {
    Step step = dir.step(fmt::format("fetching the source of Linux {}", spec.series));
    fetch_source(step, spec, dir.folder, version, rdma_source());
  }) / "source";
}

}  // namespace rdmalab
