// SPDX-License-Identifier: GPL-2.0
#include "workloads/stream.h"

namespace rdmalab::test {
namespace {

Fd patient_socket(int family) {
  Fd made(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket");
  const timeval limit{std::chrono::duration_cast<std::chrono::seconds>(kPatience).count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    checked(setsockopt(made.get(), SOL_SOCKET, option, &limit, sizeof(limit)), "setsockopt");
  return made;
}

Errno connect_to(const Fd& socket, const sockaddr_storage& where) {
  return Errno::of(
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&where), sizeof(where)));
}

}  // namespace

StreamListener::StreamListener(const std::string& host, int chosen_family)
    : family(chosen_family), where(socket_address(host, 0)) {
  if (family == 0) family = where.ss_family;
  socket = patient_socket(family);
  socklen_t size = sizeof(where);
  checked(bind(socket.get(), reinterpret_cast<sockaddr*>(&where), size), "cannot bind to " + host);
  checked(listen(socket.get(), 4), "listen");
  checked(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&where), &size), "getsockname");
}

Fd StreamListener::active_end() const {
  Fd active = patient_socket(family);
  connect_to(active, where).check("connect");
  return active;
}

Fd StreamListener::passive_end() const {
  return {accept4(socket.get(), nullptr, nullptr, SOCK_CLOEXEC), "accept"};
}

Errno StreamListener::knock() const {
  return connect_to(patient_socket(family), where);
}

void pour(const Fd& from, const Fd& to, size_t size) {
  const std::string data = pattern(size, static_cast<unsigned>(from.get()));
  std::string got(size, '\0');
  const auto moved = [](ssize_t result, const char* what) {
    require(result != 0, "a stream stays open");
    return result < 0 && errno == EAGAIN ? 0 : static_cast<size_t>(checked(result, what));
  };
  for (size_t sent = 0, received = 0; received < size;) {
    std::array<pollfd, 2> ends = {
        {{sent < size ? from.get() : -1, POLLOUT, 0}, {to.get(), POLLIN, 0}}};
    require(poll(ends.data(), ends.size(), static_cast<int>(kPatience.count())) > 0,
            "a stream moves");
    if (ends[0].revents != 0)
      sent += moved(send(from.get(), &data[sent], size - sent, MSG_DONTWAIT), "send");
    if (ends[1].revents != 0)
      received += moved(recv(to.get(), &got[received], size - received, MSG_DONTWAIT), "recv");
  }
  compare(got, data, "a stream");
}

void hang_up(const Fd& one, const Fd& other) {
  checked(shutdown(one.get(), SHUT_WR), "shutdown");
  char byte = 0;
  require(recv(other.get(), &byte, 1, 0) == 0, "the other end sees a stream end");
}

}  // namespace rdmalab::test
