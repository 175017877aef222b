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

inline void write_all(int fd, std::string_view data, const std::string& what) {
  while (!data.empty()) {
    const ssize_t done = write(fd, data.data(), data.size());
    if (done >= 0) {
      data.remove_prefix(static_cast<size_t>(done));
    } else if (errno == EAGAIN) {
      pollfd writable{fd, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), what);
    }
  }
}

// One read. Empty at the end of the input, or on an error.
inline std::string read_some(int fd) {
  std::array<char, 65536> buffer;
  ssize_t done = 0;
  do {
    done = read(fd, buffer.data(), buffer.size());
  } while (done < 0 && errno == EINTR);
  return done > 0 ? std::string(buffer.data(), static_cast<size_t>(done)) : std::string();
}

inline std::string read_all(int fd) {
  std::string all;
  for (std::string part; !(part = read_some(fd)).empty();) all += part;
  return all;
}

}  // namespace rdmalab
