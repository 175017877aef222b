// SPDX-License-Identifier: GPL-2.0
// SMC-R. rxe has only RoCE v2, and so it takes SMC-Rv2, which needs a PNETID and a user's EID.

#include <linux/genetlink.h>
#include <linux/smc.h>
#include <netinet/tcp.h>

#include "live/request.h"
#include "workloads/pair.h"
#include "workloads/stream.h"

namespace rdmalab::test {
namespace {

constexpr int kSmcFamily = 43, kSmcLevel = 286;
// An SMC-Rv2 server never learns its peer's MAC address. Only on the loopback, whose address is
// zero too, does rxe see that such a packet is its own.
const std::string kSmcDevice = "rxe_lo", kSmcAddress = "127.0.0.1";
constexpr size_t kSmcBytes = 600'000;

// Returns 0 or the kernel's errno.
int ask_family(const std::string& name, uint8_t command,
               const std::function<void(netlink::Request&)>& fill) {
  uint16_t family = 0;
  netlink::Request lookup(GENL_ID_CTRL, NLM_F_ACK);
  lookup.header<genlmsghdr>() = {CTRL_CMD_GETFAMILY, 1, 0};
  lookup.put(CTRL_ATTR_FAMILY_NAME, name);
  const int error = lookup.try_send(NETLINK_GENERIC, [&](const nlmsghdr& reply) {
    const auto take = [](const nlattr* field, void* number) {
      if (field->nla_type == CTRL_ATTR_FAMILY_ID)
        *static_cast<uint16_t*>(number) = mnl_attr_get_u16(field);
      return MNL_CB_OK;
    };
    mnl_attr_parse(&reply, sizeof(genlmsghdr), take, &family);
  });
  if (error != 0) return error;
  netlink::Request request(family, NLM_F_ACK);
  request.header<genlmsghdr>() = {command, 1, 0};
  fill(request);
  return request.try_send(NETLINK_GENERIC);
}

// The tables go with the module.
void allow_smc() {
  const int error = ask_family(SMC_GENL_FAMILY_NAME, SMC_NETLINK_ADD_UEID, [](auto& request) {
    request.put(SMC_NLA_EID_TABLE_ENTRY, fmt::format("{:32}", "LAB"));
  });
  if (error == ENOENT || error == EOPNOTSUPP)
    throw Unavailable("this kernel has no SMC-Rv2, and rxe has no RoCE v1");
  Errno{error}.check("cannot add an EID");
  Errno{ask_family(SMCR_GENL_FAMILY_NAME, SMC_PNETID_ADD, [](auto& request) {
    request.put(SMC_PNETID_NAME, "LAB");
    request.put(SMC_PNETID_ETHNAME, "lo");
    request.put(SMC_PNETID_IBNAME, kSmcDevice);
    mnl_attr_put_u8(request.get(), SMC_PNETID_IBPORT, 1);
  })}.check("cannot add a PNETID");
}

int64_t packets_sent() {
  return read_number("/sys/class/infiniband/" + kSmcDevice + "/ports/1/hw_counters/sent_pkts");
}

void require_end(const Fd& socket) {
  char byte = 0;
  const ssize_t got = recv(socket.get(), &byte, 1, 0);
  require(got == 0 || (got < 0 && errno != EAGAIN), "a connection ends when its peer closes");
}

void stream_over_smc() {
  const StreamListener server(kSmcAddress, kSmcFamily);
  const int on = 1;
  // Kernels before 5.18 lack this option.
  setsockopt(server.socket.get(), kSmcLevel, SMC_LIMIT_HS, &on, sizeof(on));
  // The second shares the link group of the first.
  auto first = server.connection(), second = server.connection();
  checked(setsockopt(first.first.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)), "setsockopt");
  const int64_t before = packets_sent();
  for (auto* ends : {&first, &second}) {
    pour(ends->first, ends->second, kSmcBytes);
    pour(ends->second, ends->first, 100);
  }
  await("the data to go over RDMA; SMC has fallen back to TCP",
        [&] { return packets_sent() - before > int64_t{kSmcBytes / 4096}; });
  hang_up(first.first, first.second);
  first.second = {};
  require_end(first.first);
  second.first = {};
  require_end(second.second);
}

// Before SMC-R is allowed, the handshake ends in a decline. This client is a process of its own.
void decline() {
  StreamListener server(kSmcAddress, kSmcFamily);
  const std::string data = pattern(100, 1);
  in_child([&] {
    server.socket = {};
    write_all(server.active_end().get(), data, "send");
    return std::string();
  });
  const std::string got = read_some(server.passive_end().get());
  require(!got.empty(), "a stream stays open");
  compare(got, data, "a stream that was declined");
}

// A peer that knows only TCP is served too.
void fall_back() {
  StreamListener plain(kSmcAddress);
  plain.family = kSmcFamily;
  const auto [near, far] = plain.connection();
  pour(near, far, 1000);
  plain.socket = {};
  require(plain.knock().value == ECONNREFUSED, "a closed port refuses");
}

// A link group outlives its sockets by minutes, unless its device goes.
WORKLOAD(smc) {
  Setup setup;
  setup.at_end([] {
    keep_trying([] { run("rmmod smc"); });
    run("rmmod lab_smc");
  });
  netlink::new_rdma_link(kSmcDevice, "rxe", "lo");
  setup.at_end([] { run("rdma link del " + kSmcDevice); });
  for (const auto context = open_device(kSmcDevice); !gid_index(context.get(), kSmcAddress);)
    await_event(context.get(), IBV_EVENT_GID_CHANGE);
  decline();
  allow_smc();
  stream_over_smc();
  fall_back();
  // Each socket holds the module. The kernel can leak one whose end overlaps with that of its link.
  await("the kernel to release the sockets",
        [] { return read_number("/sys/module/smc/refcnt") == 0; });
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
