// SPDX-License-Identifier: GPL-2.0
#include "base/idleness.h"

#include <sched.h>

#include "base/files.h"

namespace rdmalab {

double Idleness::idle_seconds() {
  cpu_set_t allowed;
  checked(sched_getaffinity(0, sizeof(allowed), &allowed), "sched_getaffinity");
  double ticks = 0;
  for (const std::string& line : lines(read_file("/proc/stat"))) {
    if (!line.starts_with("cpu") || line.starts_with("cpu ")) continue;
    const Strings word = words(line);
    if (CPU_ISSET(std::stoul(word.at(0).substr(3)), &allowed)) ticks += std::stod(word.at(4));
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

bool Idleness::has_spare_core() {
  const double seconds = seconds_since(looked_);
  if (seconds < 0.5) return false;
  looked_ = Clock::now();
  const double before = std::exchange(idle_, idle_seconds());
  return idle_ - before > seconds / 2;
}

}  // namespace rdmalab
