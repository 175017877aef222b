// SPDX-License-Identifier: GPL-2.0
#include "workloads/broadcast.h"

#include <linux/rtnetlink.h>

namespace rdmalab::test {
namespace {

void await_broadcast(int family, uint32_t groups, const std::string& what,
                     const std::function<bool()>& holds) {
  const Fd events(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, family), "socket");
  const sockaddr_nl own{AF_NETLINK, 0, 0, groups};
  checked(bind(events.get(), reinterpret_cast<const sockaddr*>(&own), sizeof(own)), "bind");
  while (!holds()) {
    if (!becomes_readable(events.get())) throw Error("gave up waiting for {}", what);
    while (recv(events.get(), nullptr, 0, 0) >= 0) continue;
  }
}

}  // namespace

void await_uevent(const std::string& what, const std::function<bool()>& holds) {
  constexpr uint32_t kFromTheKernel = 1;
  await_broadcast(NETLINK_KOBJECT_UEVENT, kFromTheKernel, what, holds);
}

void await_link_change(const std::string& what, const std::function<bool()>& holds) {
  await_broadcast(NETLINK_ROUTE, RTMGRP_LINK, what, holds);
}

}  // namespace rdmalab::test
