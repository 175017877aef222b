// SPDX-License-Identifier: GPL-2.0
#include "kernel/packages.h"

#include "base/hash.h"
#include "kernel/debian.h"

namespace rdmalab {
namespace {

constexpr size_t kMostPackages = 100;

// In order, and none if there is no such folder.
std::vector<fs::path> entries_in(const fs::path& folder) {
  std::error_code missing;
  std::vector<fs::path> all(fs::directory_iterator(folder, missing), {});
  std::ranges::sort(all);
  return all;
}

std::vector<fs::path> packages_in(const fs::path& folder) {
  std::vector<fs::path> files = entries_in(folder);
  std::erase_if(files, [](const fs::path& file) {
    return file.extension() != ".deb" && file.extension() != ".rpm";
  });
  return files;
}

// They hold gigabytes that nothing here reads.
bool is_debug_package(const std::string& name) {
  return contains(name, "-debuginfo") || contains(name, "-dbg_") || contains(name, "-dbgsym_");
}

fs::path image_of(const fs::path& folder, const std::string& release) {
  // SUSE has the second name on arm64.
  for (const std::string& name : words("vmlinuz Image")) {
    for (const fs::path& image :
         {folder / "lib/modules" / release / name, folder / "boot" / join({name, release}, "-")}) {
      if (fs::exists(image)) return image;
    }
  }
  return {};
}

std::string only_release(const fs::path& folder) {
  Strings releases;
  for (const fs::path& modules : entries_in(folder / "lib/modules")) {
    if (!image_of(folder, modules.filename()).empty()) releases.push_back(modules.filename());
  }
  if (releases.empty())
    throw Error("none of the packages has a kernel's image; add linux-image or kernel-core");
  if (releases.size() > 1)
    throw Error("the packages are of several kernels, {}; give each a folder",
                join(releases, ", "));
  return releases[0];
}

fs::path headers_of(const fs::path& folder, const std::string& release) {
  // SUSE's folder is not named for the release.
  std::error_code missing;
  const fs::path linked = fs::read_symlink(folder / "lib/modules" / release / "build", missing);
  for (const fs::path& headers :
       {folder / "usr/src" / ("linux-headers-" + release), folder / "usr/src/kernels" / release,
        folder / linked.relative_path()}) {
    if (!fs::exists(headers / "Module.symvers")) continue;
    if (!is_within(fs::canonical(headers / "Makefile"), fs::canonical(folder)))
      throw Error("the headers of {} are only a link to outside the packages", release);
    if (fs::exists(headers / "scripts/mod/modpost")) return headers;
    throw Error(
        "the headers of {} lack Kbuild's tools; add the packages that they depend on, "
        "such as linux-kbuild and linux-headers-common",
        release);
  }
  throw Error("none of the packages has the headers of {}; add linux-headers or kernel-devel",
              release);
}

// Guests have no use for compression, and every depmod would pay for it.
void decompress_modules(Step& step, const fs::path& modules) {
  for (const auto& [files, program] :
       {std::pair("*.ko.xz", "xz -d"), {"*.ko.zst", "zstd -dq --rm"}}) {
    const Fd list = memory_file(output_of({{"find", modules, "-name", files, "-print0"}}));
    step.run({.argv = words(fmt::format("xargs -0rn200 -P{} {}", cpu_count(), program)),
              .in = list.get()});
  }
}

// SUSE's kernel-source has a tree in usr/src. linux-source has a tarball there or in a folder of
// that, and a source RPM has one at its top.
void take_source(Step& step, const fs::path& folder) {
  std::vector<fs::path> places = entries_in(folder / "usr/src");
  for (const fs::path& place : places) {
    if (!fs::is_symlink(place) && fs::exists(place / "drivers/infiniband/core/device.c"))
      return fs::create_directory_symlink(place.lexically_relative(folder), folder / "source");
  }
  append(places, {folder / "usr/src", folder});
  for (const fs::path& place : places) {
    for (const fs::path& file : entries_in(place)) {
      const std::string name = file.filename();
      if (file.extension() == ".patch" && place == folder && contains(read_file(file), "\n+++ "))
        throw Error("the source RPM needs {}; run rpmbuild -bp, and name its tree with --ksrc",
                    name);
      if (name.starts_with("linux-") && !name.starts_with("linux-patch") &&
          contains(name, ".tar.") && !name.ends_with(".sign") && !fs::is_symlink(file))
        fs::rename(file, folder / kTarball);
    }
  }
  if (!fs::exists(folder / kTarball)) {
    throw Error(
        "none of the packages has the kernel's source; add linux-source or the source RPM, "
        "or name a tree with --ksrc");
  }
  Strings members = {"--wildcards", "--no-wildcards-match-slash"};
  for (const std::string& member : rdma_source()) members.push_back("*/" + member);
  unpack_source(step, folder / kTarball, folder / "source", members);
}

Strings check_packages(Cache& /*cache*/, const KernelName& kernel) {
  refuse_options(kernel);
  if (!kernel.source.empty()) check_source(kernel.source);
  const std::vector<fs::path> files = packages_in(kernel.name);
  if (files.size() > kMostPackages)
    throw Error("{} has more than the limit of {} packages", kernel.name, kMostPackages);
  Strings groups;
  for (const fs::path& file : files) groups.push_back(file.extension() == ".rpm" ? "rpm" : "dpkg");
  return groups;
}

Kernel obtain_packages(Cache& cache, const KernelName& name) {
  const std::vector<fs::path> files = packages_in(fs::canonical(name.name));
  Hash key = Hash().add(name.source.empty() ? "with source" : "");
  for (const fs::path& file : files) key.add(file.native()).add_identity(file);
  const std::string lineage = "packages-" + key.hex();
  const fs::path folder = cache.entry("tree-kernels/" + lineage, [&](const Cache::BuildDir& dir) {
    Step step = dir.step("unpacking the packages in " + name.name);
    for (const fs::path& file : files) {
      if (is_debug_package(file.filename())) {
        progress("passing over " + file.filename().string());
      } else if (file.extension() == ".deb") {
        step.run({{"dpkg-deb", "-x", file, dir.folder}});
      } else {
        step.run({{"bsdtar", "-xf", file, "--no-same-owner", "-C", dir.folder}});
      }
    }
    arrange_packages(step, dir.folder, *name.arch);
    if (name.source.empty()) take_source(step, dir.folder);
    cache.prune("tree-kernels", kKeptBuilds);
  });
  check_architecture(config_in(folder / "headers"), *name.arch, name.name);
  if (const Strings lacking = lacking_in_guests(config_in(folder / "headers"), *name.arch);
      !lacking.empty())
    progress(fmt::format("what needs these options will not work on {}: {}", name.name,
                         join(lacking, " ")));
  return Kernel{
      .name = name.name,
      .arch = name.arch,
      .lineage = lineage,
      .key = key.hex(),
      .source = fs::canonical(name.source.empty() ? folder / "source" : fs::path(name.source)),
      .tarball = fs::exists(folder / kTarball) ? folder / kTarball : fs::path()}
      .installed_in(folder);
}

}  // namespace

const KernelSource kPackages = {[](const std::string& name) {
                                  return !fs::exists(fs::path(name) / "Kconfig") &&
                                         !packages_in(name).empty();
                                },
                                check_packages, obtain_packages};

void arrange_packages(Step& step, const fs::path& folder, const Architecture& arch) {
  if (is_folder(folder / "usr/lib/modules")) {
    fs::create_directories(folder / "lib");
    step.run({{"cp", "-alf", folder / "usr/lib/modules", folder / "lib"}});
    fs::remove_all(folder / "usr/lib/modules");
  }
  const std::string release = only_release(folder);
  const fs::path headers = headers_of(folder, release);
  check_architecture(config_in(headers), arch, "Linux " + release);
  // Debian's names the common headers, and its own folder, by their installed paths.
  const std::string parent = "$(abspath $(dir $(lastword $(MAKEFILE_LIST)))..)/";
  write_file(headers / "Makefile",
             replace_all(replace_all(read_file(headers / "Makefile"), " /usr/src/", " " + parent),
                         "=/usr/src/", ":=" + parent));
  fs::create_directory_symlink(headers.lexically_relative(folder), folder / "headers");
  write_file(folder / "release", release);
  const std::string image = read_file(image_of(folder, release));
  write_file(folder / "image",
             is_on(config_in(headers), arch.direct_entry) ? arch.unpack_image(image) : image);
  decompress_modules(step, folder / "lib/modules" / release);
  drop_build_links(folder);
  fs::remove_all(folder / "usr/share");
}

}  // namespace rdmalab
