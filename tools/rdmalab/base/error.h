// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace rdmalab {

// The exit statuses that are rdmalab's own.
inline constexpr int kExitFailed = 1;
inline constexpr int kExitKernelFault = 123;
inline constexpr int kExitTimedOut = 124;
inline constexpr int kExitLabError = 125;

// Something that the user can put right. The message names the cause and the next step.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// Passes on the result of a system call, unless it is negative.
template <typename T>
T checked(T result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace rdmalab
