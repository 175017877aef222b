// SPDX-License-Identifier: GPL-2.0
#include "vm/accelerator.h"

#include "base/hash.h"
#include "vm/channel.h"

namespace rdmalab {
namespace {

// Where KVM is only pretended, QEMU hangs. Where it works, a second is enough, unless this machine
// is itself emulated.
constexpr std::chrono::seconds kUsualTrial{8}, kLongestTrial{120};

bool starts(const BootImage& image, std::chrono::seconds limit) {
  try {
    Channel channel({.accelerator = Accelerator::kKvm}, image, {});
    channel.allow(limit);
    channel.answer();
    return true;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

bool cpu_can_virtualise(std::string_view cpuinfo) {
  return host_architecture().kvm_flags.empty() ||
         std::ranges::any_of(lines(cpuinfo), [](const std::string& line) {
           const Strings flags = words(line);
           return line.starts_with("flags") &&
                  std::ranges::find_first_of(flags, host_architecture().kvm_flags) != flags.end();
         });
}

Accelerator choose_accelerator(Cache& cache, const BootImage& image) {
  const std::string wish = environment("RDMALAB_ACCEL");
  if (!contains(Strings{"", "tcg", "kvm"}, wish))
    throw Error("RDMALAB_ACCEL={}: set it to tcg or kvm, or not at all", wish);
  if (wish == "tcg" || image.arch.is_foreign() || access("/dev/kvm", R_OK | W_OK) != 0 ||
      (wish.empty() && !cpu_can_virtualise(read_file("/proc/cpuinfo")))) {
    return Accelerator::kEmulation;
  }

  Hash key;
  key.add(wish).add(read_file("/proc/sys/kernel/random/boot_id"));
  key.add_identity(find_program(image.arch.qemu)).add_identity(image.kernel);
  const fs::path trial = cache.entry("trials/" + key.hex(), [&](const Cache::BuildDir& dir) {
    if (starts(image, wish.empty() ? kUsualTrial : kLongestTrial)) {
      write_file(dir.folder / "works", "");
    } else {
      progress("no guest starts under KVM here, so guests are emulated");
    }
    cache.prune("trials", 16);
  });
  return fs::exists(trial / "works") ? Accelerator::kKvm : Accelerator::kEmulation;
}

}  // namespace rdmalab
