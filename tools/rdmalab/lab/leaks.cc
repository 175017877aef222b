// SPDX-License-Identifier: GPL-2.0
#include "lab/leaks.h"

#include <thread>

#include "vm/faults.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

// For RCU's callbacks and for work that frees.
constexpr auto kLongestFreeing = 3s;
const std::string kObjects = std::string("/sys/kernel/debug/") + kLeakWatch;
constexpr const char* kAreas = "/proc/vmallocinfo";

}  // namespace

std::vector<Leak> leaks_in(const Allocations& seen, const Strings& suspects) {
  const auto is_gone_suspect = [&](const std::string& in_brackets) {
    const std::string name = text_between(in_brackets, "[", "]");
    return contains(suspects, name) && !contains("\n" + seen.modules, "\n" + name + " ");
  };
  std::vector<Leak> leaks;
  for (const std::string& line : lines(seen.objects)) {
    const Strings word = words(line);
    if (word.size() == 4 && is_gone_suspect(word[3]))
      leaks.push_back({std::stoull(word[0]), std::stoull(word[1]), word[2] + " " + word[3]});
  }
  // Each has its addresses, its size and its caller, which is a bare address once its module is
  // gone.
  std::set<std::string> orphans;
  for (const std::string& line : lines(seen.areas_now)) {
    if (const Strings word = words(line); word.size() > 2 && word[2].starts_with("0x"))
      orphans.insert(word[0]);
  }
  for (const std::string& line : lines(seen.areas_before)) {
    const Strings word = words(line);
    if (word.size() < 4 || !is_gone_suspect(word[3]) || !orphans.contains(word[0])) continue;
    const std::string frame = word[2] + " " + word[3];
    auto same = std::ranges::find(leaks, frame, &Leak::frame);
    if (same == leaks.end()) same = leaks.insert(same, {0, 0, frame});
    ++same->objects;
    same->bytes += std::stoull(word[1]);
  }
  return leaks;
}

bool LeakCheck::is_possible(Channel& channel) {
  try {
    channel.read(kObjects);
    return true;
  } catch (const Error&) {
    return false;
  }
}

LeakCheck::LeakCheck(Channel& channel, Strings suspects)
    : channel_(channel), suspects_(std::move(suspects)) {
  if (!suspects_.empty()) seen_.areas_before = channel_.read(kAreas);
}

std::vector<Leak> LeakCheck::leaks() {
  if (suspects_.empty()) return {};
  const bool had_areas = std::ranges::any_of(
      suspects_, [&](const auto& name) { return contains(seen_.areas_before, "[" + name + "]"); });
  seen_.modules = channel_.read("/proc/modules");
  for (const auto deadline = waking_time() + kLongestFreeing;; std::this_thread::sleep_for(50ms)) {
    seen_.objects = channel_.read(kObjects);
    if (had_areas) seen_.areas_now = channel_.read(kAreas);
    std::vector<Leak> found = leaks_in(seen_, suspects_);
    if (found.empty() || waking_time() > deadline) return found;
  }
}

Outcome leak_fault(const std::vector<Leak>& leaks) {
  Outcome fault;
  for (const auto& [objects, bytes, frame] : leaks) {
    // As kmemleak's would be
    FaultTitles titles;
    titles.add("unreferenced object 0x0 (size 0):", true);
    titles.add(" " + frame, false);
    fault += {.fault = fmt::format("memory leak: {} {} of {} bytes in all, allocated by\n  {}\n",
                                   objects, objects == 1 ? "object" : "objects", bytes, frame),
              .titles = titles.take()};
  }
  return fault;
}

}  // namespace rdmalab
