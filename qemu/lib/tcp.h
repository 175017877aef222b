// SPDX-License-Identifier: GPL-2.0
// Plain TCP, as a peer of siw or beside it.
#pragma once

#include <sys/socket.h>

#include "base/error.h"
#include "base/fd.h"

namespace rdmalab::test {

inline Fd tcp_listen(const sockaddr_storage& where) {
  Fd listener(socket(where.ss_family, SOCK_STREAM, 0), "socket");
  checked(bind(listener.get(), reinterpret_cast<const sockaddr*>(&where), sizeof(where)), "bind");
  checked(listen(listener.get(), 1), "listen");
  return listener;
}

inline Fd tcp_connect(const sockaddr_storage& where) {
  Fd stream(socket(where.ss_family, SOCK_STREAM, 0), "socket");
  checked(::connect(stream.get(), reinterpret_cast<const sockaddr*>(&where), sizeof(where)),
          "connect");
  return stream;
}

}  // namespace rdmalab::test
