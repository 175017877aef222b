// SPDX-License-Identifier: GPL-2.0
// What all built-in workloads share. One that returns has passed.
#pragma once

#include <list>

#include "lib/guest.h"

namespace rdmalab::test {

std::map<std::string, void (*)()>& built_in_workloads();

// The name is that of its row.
#define WORKLOAD(name)                                                                     \
  void run_##name();                                                                       \
  const bool k_##name##_is_known = built_in_workloads().emplace(#name, run_##name).second; \
  void run_##name()

// Thrown where the guest lacks something, with the cause.
struct Unavailable : Error {
  using Error::Error;
};

inline void require(bool holds, const std::string& what) {
  if (!holds) throw Error("this does not hold: {}", what);
}

void await(const std::string& what, const std::function<bool()>& holds);

// Bytes that differ with each seed, and in which no misplaced block can hide.
std::string pattern(size_t size, unsigned seed);
void compare(std::string_view got, std::string_view sent, const std::string& what);

// Writes a file of sysfs, configfs or procfs.
void put(const fs::path& file, const std::string& text);

inline bool has_ipv6() {
  return fs::exists("/proc/net/if_inet6");
}

// On all devices, in any state, since stock siw does not tell that.
size_t rc_qps();

// Undoes a set-up in reverse order, however the workload ends.
class Setup {
 public:
  Setup() = default;
  Setup(const Setup&) = delete;
  Setup& operator=(const Setup&) = delete;
  ~Setup();

  void at_end(std::function<void()> undo) { undos_.push_front(std::move(undo)); }
  // Each of these returns its path.
  fs::path folder(const fs::path& path);
  fs::path link(const fs::path& target, const fs::path& path);
  // Undoes all now, and throws if a step fails.
  void end();

 private:
  std::list<std::function<void()>> undos_;
};

}  // namespace rdmalab::test
