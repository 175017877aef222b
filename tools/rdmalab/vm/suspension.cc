// SPDX-License-Identifier: GPL-2.0
#include "vm/suspension.h"

#include <mutex>
#include <thread>

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

constexpr auto kPulse = 500ms;
// A host that is merely busy does not keep a thread waiting for so long.
constexpr auto kShortestSuspension = 5s;

// No signal tells of a container that is paused, so a thread looks for gaps in the time.
void keep_looking() {
  for (;; std::this_thread::sleep_for(kPulse)) time_suspended();
}

}  // namespace

Clock::duration time_suspended() {
  static std::mutex mutex;
  static std::optional<Clock::time_point> last;
  static Clock::duration total{};
  const std::scoped_lock guard(mutex);
  const Clock::time_point now = Clock::now();
  if (!last) std::thread(keep_looking).detach();
  if (last && now - *last > kShortestSuspension) total += now - *last;
  last = now;
  return total;
}

}  // namespace rdmalab
