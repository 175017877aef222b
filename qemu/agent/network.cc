// SPDX-License-Identifier: GPL-2.0
#include "network.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

#include "netlink/request.h"
#include "system.h"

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
  request.send(NETLINK_ROUTE, "cannot add the address " + text);
}

}  // namespace

void add_link(const std::string& name, const std::string& kind,
              std::span<const std::string> addresses) {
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
  for (const std::string& address : addresses) add_address(name, address);
}

void add_rdma_device(const std::string& name, const std::string& driver, const std::string& link) {
  netlink::new_rdma_link(name, driver, link);
  const fs::path state = fs::path("/sys/class/infiniband") / name / "ports/1/state";
  wait_until(name + " to become active", [&] { return read_file(state).starts_with("4:"); });
}

}  // namespace rdmalab::agent
