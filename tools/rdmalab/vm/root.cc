// SPDX-License-Identifier: GPL-2.0
#include "vm/root.h"

#include "base/hash.h"
#include "base/install.h"
#include "kernel/apt.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptRoots = 8;
// Not rdma-core itself, whose udev rules would rename the devices.
constexpr const char* kRdmaTools =
    "ibverbs-providers ibverbs-utils rdmacm-utils infiniband-diags perftest iproute2 iputils-ping "
    "kmod procps";

// What the scripts of the packages would have done. They cannot run on this machine.
constexpr const char* kForeignSetup = R"(
  cp usr/share/base-passwd/passwd.master etc/passwd
  cp usr/share/base-passwd/group.master etc/group
  echo '127.0.0.1 localhost' > etc/hosts
  ln -sf mawk usr/bin/awk
  ln -sf which.debianutils usr/bin/which
  rm -rf var/run; ln -s ../run var/run)";

// So that the host's compiler can follow them.
void make_links_relative(const fs::path& root) {
  std::vector<fs::path> links;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_symlink() && fs::read_symlink(entry).is_absolute()) links.push_back(entry);
  }
  for (const fs::path& link : links) {
    const fs::path target = root / fs::read_symlink(link).relative_path();
    fs::remove(link);
    fs::create_symlink(target.lexically_relative(link.parent_path()), link);
  }
}

void make_debian_root(const Architecture& arch, const std::string& suite, const Strings& packages,
                      const Cache::BuildDir& dir) {
  install::require({"debian-root"});
  Step step = dir.step(fmt::format("making a root of Debian {} for {} (once)", suite, arch.debian));
  const fs::path archive = dir.folder / "root.tar", root = dir.folder / "root";
  step.run(
      {{"mmdebstrap", arch.is_foreign() ? "--variant=extract" : "--variant=minbase",
        "--architectures=" + arch.debian,
        "--include=" + join(packages, ",") + (arch.is_foreign() ? ",?essential,mawk" : ""),
        std::string("--keyring=") + kDebianKeyring, "--aptopt=Acquire::Retries \"3\"",
        "--dpkgopt=path-exclude=/usr/share/locale/*", "--dpkgopt=path-exclude=/usr/share/man/*",
        suite, archive, Apt::mirror(step, dir.folder, suite)}});
  // The files become the user's own, with no device and no set-user-id bit among them.
  fs::create_directory(root);
  step.run({{"tar", "-xf", archive, "-C", root, "--no-same-owner", "--no-same-permissions",
             "--anchored", "--exclude=./dev/*"}});
  fs::permissions(root / "var/tmp", fs::perms::all | fs::perms::sticky_bit);
  fs::remove(archive);
  if (!arch.is_foreign()) return;
  make_links_relative(root);
  step.run({.argv = {"sh", "-ec", kForeignSetup}, .cwd = root});
}

}  // namespace

std::string usual_root(const Architecture& arch) {
  return arch.is_foreign() ? std::string(kDebianRoot) + nearest_release() : "";
}

Strings check_root(const std::string& name, const Architecture& arch) {
  if (name.empty()) return {};
  if (is_debian_root(name)) {
    const std::string suite = name.substr(kDebianRoot.size());
    if (suite.empty() || !std::ranges::all_of(suite, [](char c) { return c >= 'a' && c <= 'z'; }))
      throw Error("--root {}: name a suite of Debian, as in {}trixie", name, kDebianRoot);
    return {"root", "debian-root"};
  }
  if (!is_folder(name))
    throw Error("--root {}: no such folder; for a suite of Debian, write {}SUITE", name,
                kDebianRoot);
  if (!fs::is_symlink(fs::path(name) / "bin") && !is_folder(fs::path(name) / "bin"))
    throw Error("--root {}: it has no bin, so it is no root file system", name);
  for (const Architecture* other : kArchitectures) {
    const fs::path libraries = fs::path(name) / "usr/lib";
    if (is_folder(libraries / other->triplet()) && !is_folder(libraries / arch.triplet()))
      throw Error("--root {0}: it is a root for {1}; pass --arch {1}", name, other->debian);
  }
  return {"root"};
}

fs::path root_folder(Cache& cache, const Architecture& arch, const std::string& name,
                     const Strings& packages) {
  if (!is_debian_root(name)) return name.empty() ? fs::path() : fs::canonical(name);
  std::ranges::for_each(packages, check_package_name);
  const Strings tools = words(kRdmaTools);
  std::set<std::string> sorted(tools.begin(), tools.end());
  sorted.insert(packages.begin(), packages.end());
  if (name == usual_root(arch)) {
    for (const install::Need& need : install::needs({"foreign"})) sorted.insert(need.debian);
  }
  const Strings all(sorted.begin(), sorted.end());
  const std::string suite = name.substr(kDebianRoot.size());
  // The guests of one run wait here, and not as they would for another run.
  static std::mutex mutex;
  const std::scoped_lock guard(mutex);
  return cache.entry(
             fmt::format("roots/{}-{}-{}", suite, arch.debian, Hash().add(join(all, " ")).hex()),
             [&](const Cache::BuildDir& dir) {
               make_debian_root(arch, suite, all, dir);
               cache.prune("roots", kKeptRoots);
             }) /
         "root";
}

}  // namespace rdmalab
