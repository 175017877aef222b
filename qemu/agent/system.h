// SPDX-License-Identifier: GPL-2.0
// Small helpers of the agent. It lives in the initramfs, and so does without the tool's libraries.
#pragma once

#include <fcntl.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "base/fd.h"

namespace rdmalab::agent {

namespace fs = std::filesystem;

template <typename T>
T check(T result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

inline std::string read_file(const fs::path& path) {
  return read_all(Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC), path).get());
}

inline void write_file(const fs::path& path, std::string_view content) {
  write_all(Fd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0644), path).get(), content,
            path);
}

inline sigset_t job_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGALRM);
  return signals;
}

inline bool is_active(const std::string& rdma_device) {
  return read_file("/sys/class/infiniband/" + rdma_device + "/ports/1/state").starts_with("4:");
}

// For states that the kernel announces by no event.
template <typename Condition>
void wait_until(const std::string& what, Condition holds,
                std::chrono::seconds limit = std::chrono::seconds(60)) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw std::runtime_error("gave up waiting for " + what);
    std::this_thread::sleep_for(5ms);
  }
}

}  // namespace rdmalab::agent
