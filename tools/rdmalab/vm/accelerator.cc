// SPDX-License-Identifier: GPL-2.0
#include "vm/accelerator.h"

#include <cstring>

#include "base/hash.h"
#include "base/step.h"
#include "vm/channel.h"

namespace rdmalab {
namespace {

// Where KVM is only pretended, QEMU hangs. Where it works, a second is enough, unless this machine
// is itself emulated.
constexpr std::chrono::seconds kUsualTrial{8}, kLongestTrial{120};

// Empty if a guest starts.
std::string obstacle_to_kvm(const BootImage& image, std::chrono::seconds limit) {
  std::optional<Channel> channel;
  const Outcome outcome = attempt([&] {
    channel.emplace(Machine{.accelerator = Accelerator::kKvm}, image, fs::path());
    channel->allow(limit);
    channel->answer();
  });
  if (outcome.clean()) return {};
  if (!outcome.error.empty()) return trim(outcome.error);
  return trim(fmt::format("{}\n{}",
                          outcome.timed_out
                              ? fmt::format("no guest has started within {} s", limit.count())
                              : "the guest stops",
                          indent(channel->log().tail(5), "  ")));
}

Accelerator without_kvm(const std::string& obstacle, bool is_news) {
  if (is_news) progress_once("guests are emulated, since KVM does not work here: " + obstacle);
  return Accelerator::kEmulation;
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
  if (wish == "tcg" || image.arch.is_foreign()) return Accelerator::kEmulation;
  // Not in the cache, as the user may be given access at any time.
  if (access("/dev/kvm", R_OK | W_OK) != 0)
    return without_kvm(fmt::format("/dev/kvm: {}", strerror(errno)), !wish.empty());
  if (wish.empty() && !cpu_can_virtualise(read_file("/proc/cpuinfo")))
    return Accelerator::kEmulation;

  Hash key;
  key.add("obstacle").add(wish).add(read_file("/proc/sys/kernel/random/boot_id"));
  key.add_identity(find_program(image.arch.qemu)).add_identity(image.kernel);
  bool is_news = !wish.empty();
  const fs::path trial = cache.entry("trials/" + key.hex(), [&](const Cache::BuildDir& dir) {
    write_file(dir.folder / "obstacle",
               obstacle_to_kvm(image, wish.empty() ? kUsualTrial : kLongestTrial));
    is_news = true;
    cache.prune("trials", 16);
  });
  const std::string obstacle = read_file(trial / "obstacle");
  return obstacle.empty() ? Accelerator::kKvm : without_kvm(obstacle, is_news);
}

}  // namespace rdmalab
