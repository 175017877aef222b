// SPDX-License-Identifier: GPL-2.0
#include "vm/root.h"

#include "base/hash.h"
#include "base/install.h"
#include "kernel/debian.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptRoots = 8;
// Not rdma-core itself, whose udev rules would rename the devices.
constexpr const char* kRdmaTools =
    "ibverbs-providers ibverbs-utils rdmacm-utils infiniband-diags perftest iproute2 iputils-ping "
    "kmod procps";

void make_debian_root(const std::string& suite, const Strings& packages,
                      const Cache::BuildDir& dir) {
  install::require({"debian-root"});
  Step step = dir.step(fmt::format("making a root of Debian {} (once)", suite));
  const fs::path archive = dir.folder / "root.tar", root = dir.folder / "root";
  step.run(
      {{"mmdebstrap", "--variant=minbase", "--include=" + join(packages, ","),
        std::string("--keyring=") + kDebianKeyring, "--aptopt=Acquire::Retries \"3\"",
        "--dpkgopt=path-exclude=/usr/share/locale/*", "--dpkgopt=path-exclude=/usr/share/man/*",
        suite, archive, Apt(step, dir.folder, "").mirror(suite)}});
  // The files become the user's own, with no device and no set-user-id bit among them.
  fs::create_directory(root);
  step.run({{"tar", "-xf", archive, "-C", root, "--no-same-owner", "--no-same-permissions",
             "--anchored", "--exclude=./dev/*"}});
  fs::permissions(root / "var/tmp", fs::perms::all | fs::perms::sticky_bit);
  fs::remove(archive);
}

void copy_as_portable(const fs::path& program, const fs::path& copy) {
  const std::string loader = trim(output_of({{"patchelf", "--print-interpreter", program}}));
  Strings folders;
  for (const fs::path library : libraries_of(program)) {
    const std::string folder = kHostInGuest + fs::canonical(library).parent_path().string();
    // libibverbs looks for its providers by name if the root has none that fit.
    if (!contains(folders, folder)) append(folders, {folder, folder + "/libibverbs"});
  }
  // Unlike a RUNPATH, an RPATH holds for what the libraries need too.
  output_of({{"patchelf", "--set-interpreter", kHostInGuest + fs::canonical(loader).string(),
              "--force-rpath", "--set-rpath", join(folders, ":"), "--output", copy, program}});
}

}  // namespace

Strings check_root(const std::string& name) {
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
  return {"root"};
}

fs::path root_folder(Cache& cache, const std::string& name, const Strings& packages) {
  if (!is_debian_root(name)) return name.empty() ? fs::path() : fs::canonical(name);
  std::ranges::for_each(packages, check_package_name);
  const Strings tools = words(kRdmaTools);
  std::set<std::string> sorted(tools.begin(), tools.end());
  sorted.insert(packages.begin(), packages.end());
  const Strings all(sorted.begin(), sorted.end());
  const std::string suite = name.substr(kDebianRoot.size());
  // The guests of one run wait here, and not as they would for another run.
  static std::mutex mutex;
  const std::scoped_lock guard(mutex);
  return cache.entry(fmt::format("roots/{}-{}", suite, Hash().add(join(all, " ")).hex()),
                     [&](const Cache::BuildDir& dir) {
                       make_debian_root(suite, all, dir);
                       cache.prune("roots", kKeptRoots);
                     }) /
         "root";
}

std::map<std::string, std::string> portable_copies(Cache& cache, const Strings& programs) {
  Hash key;
  for (const std::string& program : programs) key.add(program).add_identity(program);
  const fs::path folder = cache.entry("portable/" + key.hex(), [&](const Cache::BuildDir& dir) {
    install::require({"root"});
    for (const fs::path program : programs)
      copy_as_portable(program, dir.folder / program.filename());
    cache.prune("portable", kKeptRoots);
  });
  std::map<std::string, std::string> copies;
  for (const fs::path program : programs) copies[program] = folder / program.filename();
  return copies;
}

Strings libraries_of(const fs::path& program) {
  const std::string needed = output_of(
      {{program}, {{"LD_TRACE_LOADED_OBJECTS", "1"}, {"LD_LIBRARY_PATH", ""}, {"LD_PRELOAD", ""}}});
  Strings files;
  for (const std::string& line : lines(needed)) {
    if (contains(line, "not found")) {
      throw Error("{} lacks the library {}; \"make run\" installs it", program.string(),
                  words(line)[0]);
    }
    for (const std::string& word : words(line)) {
      if (word.starts_with('/')) files.push_back(word);
    }
  }
  return files;
}

}  // namespace rdmalab
