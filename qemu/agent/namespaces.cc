// SPDX-License-Identifier: GPL-2.0
#include "agent/namespaces.h"

#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <sched.h>

#include <future>

#include "live/request.h"

namespace rdmalab::agent {
namespace {

// It is the first attribute.
int id_in(const nlmsghdr& reply) {
  const void* first = mnl_nlmsg_get_payload_offset(&reply, sizeof(rtgenmsg));
  return static_cast<int>(mnl_attr_get_u32(static_cast<const nlattr*>(first)));
}

// In a thread, whose namespace ends with it.
auto elsewhere(auto work) {
  return std::async(std::launch::async, work).get();
}

}  // namespace

bool has_sockets(const Fd& netns) {
  return elsewhere([&] {
    return setns(netns.get(), CLONE_NEWNET) == 0 &&
           !read_file("/proc/thread-self/net/sockstat").starts_with("sockets: used 0\n");
  });
}

int watch_namespace(const Fd& netns) {
  int id = NETNSA_NSID_NOT_ASSIGNED;
  // The first fails if it has an id already.
  for (const unsigned type : {RTM_NEWNSID, RTM_GETNSID}) {
    netlink::Request request(type, NLM_F_ACK);
    request.header<rtgenmsg>();
    request.put(NETNSA_FD, static_cast<uint32_t>(netns.get()));
    if (type == RTM_NEWNSID) request.put(NETNSA_NSID, static_cast<uint32_t>(id));
    request.try_send(NETLINK_ROUTE, [&](const nlmsghdr& reply) { id = id_in(reply); });
  }
  return id;
}

bool namespace_lives(int id) {
  netlink::Request request(RTM_GETNSID, NLM_F_DUMP);
  request.header<rtgenmsg>();
  bool lives = false;
  request.try_send(NETLINK_ROUTE,
                   [&](const nlmsghdr& reply) { lives = lives || id_in(reply) == id; });
  return lives;
}

Fd spare_namespace() {
  return elsewhere([] {
    return unshare(CLONE_NEWNET) == 0 ? Fd(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC))
                                      : Fd();
  });
}

}  // namespace rdmalab::agent
