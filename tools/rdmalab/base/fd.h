// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace rdmalab {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  // Throws the errno of the call that failed to produce `fd`.
  Fd(int fd, const std::string& what) : fd_(fd) {
    if (fd < 0) throw std::system_error(errno, std::generic_category(), what);
  }
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void reset() {
    if (fd_ >= 0) close(std::exchange(fd_, -1));
  }

 private:
  int fd_ = -1;
};

// After a failed read or write: returns when it is worth another try, or throws its errno.
inline void await_retry(pollfd ready, const std::string& what) {
  if (errno != EAGAIN && errno != EINTR)
    throw std::system_error(errno, std::generic_category(), what);
  poll(&ready, 1, -1);
}

inline void write_all(int fd, std::string_view data, const std::string& what) {
  while (!data.empty()) {
    const ssize_t done = write(fd, data.data(), data.size());
    if (done >= 0) data.remove_prefix(static_cast<size_t>(done));
    if (done < 0) await_retry({fd, POLLOUT, 0}, what);
  }
}

// One read, which is empty only at the end of the input. A socket or a terminal whose other end has
// gone reports that end as an error.
inline std::string read_some(int fd, const std::string& what = "cannot read") {
  std::array<char, 65536> buffer;
  for (;; await_retry({fd, POLLIN, 0}, what)) {
    const ssize_t done = read(fd, buffer.data(), buffer.size());
    if (done >= 0) return {buffer.data(), static_cast<size_t>(done)};
    const int error = errno;
    if (error == ECONNRESET || (error == EIO && isatty(fd) != 0)) return {};
    errno = error;
  }
}

inline std::string read_all(int fd, const std::string& what = "cannot read") {
  std::string all;
  for (std::string part; !(part = read_some(fd, what)).empty();) all += part;
  return all;
}

}  // namespace rdmalab
