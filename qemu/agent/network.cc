// SPDX-License-Identifier: GPL-2.0
#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <sched.h>
#include <sys/mount.h>

#include "agent/requests.h"
#include "live/request.h"

namespace rdmalab::agent {
namespace {

void add_address(const std::string& link, const std::string& text) {
  const size_t slash = text.find('/');
  const bool v6 = text.find(':') != std::string::npos;
  in6_addr address{};
  inet_pton(v6 ? AF_INET6 : AF_INET, text.substr(0, slash).c_str(), &address);

  netlink::Request request(RTM_NEWADDR, NLM_F_CREATE | NLM_F_ACK);
  auto& header = request.header<ifaddrmsg>();
  header.ifa_family = v6 ? AF_INET6 : AF_INET;
  header.ifa_prefixlen = static_cast<uint8_t>(std::stoi(text.substr(slash + 1)));
  header.ifa_flags = IFA_F_NODAD;
  header.ifa_index = if_nametoindex(link.c_str());
  mnl_attr_put(request.get(), IFA_LOCAL, v6 ? sizeof(in6_addr) : sizeof(in_addr), &address);
  const int error = request.try_send(NETLINK_ROUTE);
  // A user may boot with IPv6 off.
  if (error != 0 && !(v6 && (error == EOPNOTSUPP || error == EACCES)))
    throw std::system_error(error, std::generic_category(), "cannot add the address " + text);
}

// IFF_RUNNING alone is also set while the kernel has yet to look at a new link.
bool has_carrier(const std::string& link) {
  constexpr unsigned kLowerUp = 1 << 16;
  netlink::Request request(RTM_GETLINK, NLM_F_ACK);
  request.header<ifinfomsg>().ifi_index = static_cast<int>(if_nametoindex(link.c_str()));
  unsigned flags = 0;
  request.send(NETLINK_ROUTE, "cannot query the link " + link, [&](const nlmsghdr& reply) {
    flags = static_cast<const ifinfomsg*>(mnl_nlmsg_get_payload(&reply))->ifi_flags;
  });
  return (flags & IFF_RUNNING) != 0 && (flags & kLowerUp) != 0;
}

// For the two seconds of that, the link-local address cannot ask for a neighbour, and RDMA CM then
// fails to resolve an IPv6 address.
void skip_duplicate_detection(const std::string& link) {
  const fs::path setting = fs::path("/proc/sys/net/ipv6/conf") / link / "accept_dad";
  if (fs::exists(setting)) write_file(setting, "0");
}

bool bring_up(const protocol::AddLink& link) {
  const std::string &name = link.name, &kind = link.kind;
  skip_duplicate_detection(name);
  netlink::Request request(RTM_NEWLINK, kind.empty() ? NLM_F_ACK : NLM_F_CREATE | NLM_F_ACK);
  auto& header = request.header<ifinfomsg>();
  header.ifi_flags = header.ifi_change = IFF_UP;
  request.put(IFLA_IFNAME, name);
  if (!kind.empty()) {
    nlattr* info = mnl_attr_nest_start(request.get(), IFLA_LINKINFO);
    request.put(IFLA_INFO_KIND, kind);
    mnl_attr_nest_end(request.get(), info);
  }
  request.send(NETLINK_ROUTE, "cannot set up the link " + name);
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(link.patience);
  wait_until("a carrier on " + name, [&] {
    return has_carrier(name) || (link.patience != 0 && std::chrono::steady_clock::now() > end);
  });
  for (const std::string& address : link.addresses) add_address(name, address);
  return has_carrier(name);
}

netlink::Request change_of(const std::string& link) {
  netlink::Request request(RTM_NEWLINK, NLM_F_ACK);
  request.header<ifinfomsg>().ifi_index = static_cast<int>(if_nametoindex(link.c_str()));
  return request;
}

constexpr const char* kOwnNamespace = "/proc/self/ns/net";

Fd own_namespace() {
  return {open(kOwnNamespace, O_RDONLY | O_CLOEXEC), kOwnNamespace};
}

void enter(const Fd& netns) {
  check(setns(netns.get(), CLONE_NEWNET), "setns");
}

// As "ip netns add", but it leaves us inside.
Fd enter_new_namespace(const std::string& name) {
  const fs::path file = fs::path("/run/netns") / name;
  fs::create_directories(file.parent_path());
  write_file(file, "");
  check(unshare(CLONE_NEWNET), "unshare");
  check(mount(kOwnNamespace, file.c_str(), "", MS_BIND, ""), "cannot mount " + file.string());
  bring_up({"lo"});
  return own_namespace();
}

}  // namespace

bool add_link(const protocol::AddLink& link) {
  if (link.netns.empty()) return bring_up(link);

  const Fd home = own_namespace();
  const Fd other = enter_new_namespace(link.netns);
  enter(home);
  netlink::Request move = change_of(link.name);
  move.put(IFLA_NET_NS_FD, static_cast<uint32_t>(other.get()));
  move.send(NETLINK_ROUTE, "cannot move the link " + link.name);
  enter(other);
  const bool carrier = bring_up(link);
  enter(home);
  return carrier;
}

void serve(const protocol::RenameLink& request) {
  netlink::Request change = change_of(request.from);
  change.put(IFLA_IFNAME, request.to);
  change.send(NETLINK_ROUTE, "cannot rename the link " + request.from);
}

void serve(const protocol::AddDevice& device) {
  netlink::new_rdma_link(device.name, device.driver, device.link);
  wait_until(device.name + " to become active", [&] { return is_active(device.name); });
}

}  // namespace rdmalab::agent
