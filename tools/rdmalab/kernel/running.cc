// SPDX-License-Identifier: GPL-2.0
// The machine's own kernel. Unless the user names its source, Debian's of that version is fetched.

#include "base/hash.h"
#include "kernel/debian.h"
#include "live/machine.h"

namespace rdmalab {
namespace {

fs::path packaged_source(Cache& cache, const std::string& release) {
  Output version;
  if (has_apt())
    version = capture({{"dpkg-query", "-W", "-f=${Version}", "linux-headers-" + release}});
  const Strings numbers = split(release, '.');
  if (version.out.empty() || numbers.size() < 2) {
    throw Error("apt cannot supply the source of Linux {}; unpack it, and name it with --ksrc",
                release);
  }
  const std::string series = numbers[0] + "." + numbers[1];
  return debian_source(cache, {series, series, "", "", ""}, version.out);
}

Strings check_running(Cache& /*cache*/, const KernelName& kernel) {
  refuse_options(kernel);
  if (kernel.arch->is_foreign())
    throw Error("-k {} is of this machine's architecture; leave out --arch", kRunningKernel);
  if (!kernel.source.empty()) check_source(kernel.source);
  return {};
}

Kernel obtain_running(Cache& cache, const KernelName& name) {
  const fs::path source = name.source;
  const std::string release = running_release();
  const fs::path modules = running_modules();
  if (!fs::exists(modules / "build/Module.symvers")) {
    throw Error("{} is missing; install the headers of Linux {} (linux-headers, or kernel-devel)",
                (modules / "build").string(), release);
  }

  Kernel kernel{.name = kRunningKernel,
                .release = release,
                .lineage = "running-" + Hash().add(release).hex(),
                .image = "/boot/vmlinuz-" + release,
                .headers = fs::canonical(modules / "build"),
                .source = source.empty() ? packaged_source(cache, release) : fs::canonical(source),
                .modules = modules};
  kernel.config = read_file(kernel.headers / ".config");
  kernel.key = Hash().add(release).add_file(kernel.headers / "Module.symvers").hex();
  if (source.empty()) kernel.tarball = kernel.source.parent_path() / kTarball;
  return kernel;
}

}  // namespace

const KernelSource kRunning = {[](const std::string& name) { return name == kRunningKernel; },
                               check_running, obtain_running};

}  // namespace rdmalab
