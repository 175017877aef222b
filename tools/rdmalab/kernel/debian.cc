// SPDX-License-Identifier: GPL-2.0
#include "kernel/debian.h"

#include <algorithm>
#include <cstring>

#include "kernel/compile.h"
#include "kernel/image.h"
#include "util/error.h"

namespace rdmalab {
namespace {

constexpr std::string_view kHeaders = "linux-headers-";

// What staging, the linters and a backport's tests read of a source tree.
const Strings kRdmaSource = {"Makefile",
                             "Kconfig",
                             "include/rdma",
                             "include/uapi/rdma",
                             "drivers/infiniband/core",
                             "drivers/infiniband/sw",
                             "scripts/checkpatch.pl",
                             "scripts/spelling.txt",
                             "scripts/const_structs.checkpatch"};

bool newer(const Package& one, const Package& other) {
  return strverscmp(one.version.c_str(), other.version.c_str()) > 0;
}

bool is_generic_headers(const std::string& name, const std::string& series) {
  return name.starts_with(std::string(kHeaders) + series + ".") && name.ends_with("-amd64") &&
         !name.ends_with("-cloud-amd64") && !name.ends_with("-rt-amd64");
}

void unpack_tarball(Step& step, const fs::path& folder, const std::string& series,
                    const Strings& members) {
  const std::string name = "linux-source-" + series;
  const fs::path tarball = folder / "usr/src" / (name + ".tar.xz");
  fs::create_directories(folder / "source");
  Strings argv = {"tar", "-xf", tarball, "-I", "xz -T0", "--no-same-owner", "--strip-components=1"};
  for (const std::string& member : members) argv.push_back(fs::path(name) / member);
  step.run({.argv = argv, .cwd = folder / "source"});
  fs::remove(tarball);
}

void fetch_source(Step& step, const KernelSpec& spec, const fs::path& folder,
                  const std::string& version, const Strings& members) {
  Apt apt(step, folder / "apt", spec.suite);
  const std::string name = "linux-source-" + spec.series;
  std::vector<Package> offered = apt.search(name);
  std::erase_if(offered, [&](const Package& package) {
    return package.name != name || (!version.empty() && package.version != version);
  });
  if (offered.empty()) {
    throw Error("apt offers no {}{}; get the source another way, and name it with {}", name,
                version.empty() ? "" : " of version " + version, version.empty() ? "-k" : "--ksrc");
  }
  apt.unpack({*std::ranges::min_element(offered, newer)}, folder);
  unpack_tarball(step, folder, spec.series, members);
  fs::remove_all(folder / "apt");
  fs::remove_all(folder / "usr");
}

// Guests have no use for compression, and every depmod would pay for it.
void decompress_modules(Step& step, const fs::path& modules) {
  std::string list;
  for (const fs::path& file : files_below(modules)) {
    if (file.extension() == ".xz") list += file.string() + '\0';
  }
  const Fd input = memory_file(list);
  step.run({.argv = {"xargs", "-0rn200", fmt::format("-P{}", cpu_count()), "xz", "-d"},
            .cwd = modules,
            .in = input.get()});
}

}  // namespace

std::vector<Package> choose_kernel_packages(const std::vector<Package>& offered,
                                            const std::string& series) {
  std::vector<Package> candidates = offered;
  std::ranges::stable_sort(candidates, newer);
  for (const Package& headers : candidates) {
    if (!is_generic_headers(headers.name, series)) continue;
    Strings wanted = {"linux-source-" + series,
                      "linux-image-" + headers.name.substr(kHeaders.size())};
    for (const std::string& name : headers.depends) {
      if (name.starts_with(kHeaders) || name.starts_with("linux-kbuild-")) wanted.push_back(name);
    }

    std::vector<Package> chosen = {headers};
    for (const std::string& name : wanted) {
      const auto match = std::ranges::find_if(offered, [&](const Package& package) {
        return package.name == name && package.version == headers.version;
      });
      if (match != offered.end()) chosen.push_back(*match);
    }
    if (chosen.size() == wanted.size() + 1) return chosen;
  }
  throw Error(
      "apt offers no Linux {} with image, headers and source of one version. This kernel needs "
      "Debian 12's archives and a network; elsewhere, use -k with a kernel tree",
      series);
}

void unpack_debian_kernel(const KernelSpec& spec, const Cache::Workplace& place) {
  const fs::path& folder = place.folder;
  Step step = place.step(fmt::format("fetching Linux {}", spec.name));
  Apt apt(step, folder / "apt", spec.suite);
  const std::vector<Package> packages = choose_kernel_packages(
      apt.search("^linux-(source|image|headers|kbuild)-" + replace_all(spec.series, ".", "\\.")),
      spec.series);
  apt.unpack(packages, folder);
  unpack_tarball(step, folder, spec.series, kRdmaSource);

  const std::string release = packages[0].name.substr(kHeaders.size());
  const fs::path headers = folder / "usr/src" / packages[0].name;
  write_file(headers / "Makefile", replace_all(read_file(headers / "Makefile"), " /usr/src/",
                                               " " + (folder / "usr/src/").string()));
  fs::create_directory_symlink(headers, folder / "headers");
  write_file(folder / "release", release);
  write_file(folder / "image",
             extract_vmlinux(read_file(folder / "boot" / ("vmlinuz-" + release))));
  decompress_modules(step, folder / "lib/modules" / release);
  for (const char* unused : {"apt", "usr/share"}) fs::remove_all(folder / unused);
}

void compile_debian_kernel(const KernelSpec& spec, const Cache::Workplace& place) {
  check_kernel_toolchain();
  const fs::path source = place.folder / "source";
  Step step = place.step(fmt::format("building Linux {} (once)", spec.name));
  fetch_source(step, spec, place.folder, "", {});

  const KernelBuild build{source, source};
  configure_kernel(step, build, {}, spec.fragments);
  compile_kernel(step, build);
  install_kernel(step, build, place.folder);
  fs::create_directory_symlink(source, place.folder / "headers");

  // Building modules takes a tenth of the tree.
  fs::rename(source / "drivers/infiniband", place.folder / "infiniband");
  for (const char* unused : {"drivers", "Documentation", "fs", "net", "sound", "tools/testing",
                             "tools/perf", "arch/arm", "arch/arm64", "arch/powerpc"}) {
    fs::remove_all(source / unused);
  }
  fs::create_directory(source / "drivers");
  fs::rename(place.folder / "infiniband", source / "drivers/infiniband");
}

fs::path debian_source(Cache& cache, const KernelSpec& spec, const std::string& version) {
  const std::string name =
      "sources/" + (version.empty() ? spec.series : replace_all(version, ":", "_"));
  return cache.entry(name, [&](const Cache::Workplace& place) {
    Step step = place.step(fmt::format("fetching the source of Linux {}", spec.series));
    fetch_source(step, spec, place.folder, version, kRdmaSource);
  }) / "source";
}

}  // namespace rdmalab
