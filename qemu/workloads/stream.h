// SPDX-License-Identifier: GPL-2.0
// Stream sockets, of TCP or SMC.
#pragma once

#include "workloads/workload.h"

namespace rdmalab::test {

struct StreamListener {
  // On any free port. `family` is by default that of the address.
  explicit StreamListener(const std::string& host, int family = 0);

  Fd active_end() const;
  Fd passive_end() const;
  std::pair<Fd, Fd> connection() const { return {active_end(), passive_end()}; }
  // Tries the port with a new socket.
  Errno knock() const;

  int family;
  sockaddr_storage where;
  Fd socket;
};

// Sends `size` bytes, and compares what arrives.
void pour(const Fd& from, const Fd& to, size_t size);
// Throws unless `other` sees the end.
void hang_up(const Fd& one, const Fd& other);

}  // namespace rdmalab::test
