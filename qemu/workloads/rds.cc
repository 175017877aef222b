// SPDX-License-Identifier: GPL-2.0
// Reliable datagram sockets, on both of their transports.

#include <linux/rds.h>
#include <net/if.h>
#include <sched.h>

#include <future>
#include <set>

#include "workloads/workload.h"

namespace rdmalab::test {
namespace {

class RdsSocket {
 public:
  // `scope` is the interface of a link-local address.
  RdsSocket(int transport, const std::string& host, uint16_t port, const char* scope = nullptr)
      : where_(socket_address(host, port)) {
    if (scope != nullptr)
      reinterpret_cast<sockaddr_in6&>(where_).sin6_scope_id = if_nametoindex(scope);
    set(SOL_RDS, SO_RDS_TRANSPORT, transport);
    set(SOL_SOCKET, SO_RCVTIMEO, timeval{kPatience.count() / 1000, 0});
    checked(bind(fd_.get(), reinterpret_cast<sockaddr*>(&where_), address_size()),
            "cannot bind an RDS socket");
  }

  template <typename Value>
  void set(int level, int option, const Value& value) const {
    checked(setsockopt(fd_.get(), level, option, &value, sizeof(value)), "setsockopt");
  }

  // With a control message, unless `kind` is zero.
  template <typename Value = int>
  Errno send(const RdsSocket& to, const std::string& data, int kind = 0, const Value& value = {},
             int flags = 0) const {
    sockaddr_storage where = to.where_;
    iovec piece{const_cast<char*>(data.data()), data.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Value))> control{};
    const msghdr message{
        &where, address_size(), &piece, 1, control.data(), kind != 0 ? control.size() : 0, 0};
    if (cmsghdr* header = CMSG_FIRSTHDR(&message)) {
      *header = {CMSG_LEN(sizeof(Value)), SOL_RDS, kind};
      memcpy(CMSG_DATA(header), &value, sizeof(Value));
    }
    return Errno::of(static_cast<int>(sendmsg(fd_.get(), &message, flags)));
  }

  std::string receive(size_t size) const {
    std::string data(size + 1, '\0');
    data.resize(static_cast<size_t>(checked(recv(fd_.get(), data.data(), data.size(), 0), "recv")));
    return data;
  }

  // Returns the content of that control message.
  std::string await_notice(int kind) const {
    alignas(cmsghdr) std::array<char, 256> control{};
    const auto* header = reinterpret_cast<const cmsghdr*>(control.data());
    for (;;) {
      require(becomes_readable(fd_.get()), "a notice of RDS arrives");
      msghdr message{nullptr, 0, nullptr, 0, control.data(), control.size(), 0};
      if (recvmsg(fd_.get(), &message, MSG_DONTWAIT) >= 0 && header->cmsg_type == kind) break;
    }
    return {reinterpret_cast<const char*>(CMSG_DATA(header)), header->cmsg_len - CMSG_LEN(0)};
  }

 private:
  socklen_t address_size() const {
    return where_.ss_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
  }

  Fd fd_{socket(AF_RDS, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), "cannot make an RDS socket"};
  sockaddr_storage where_;
};

void exchange_messages(const RdsSocket& one, const RdsSocket& other) {
  for (const size_t size : {size_t{1}, size_t{4096}, size_t{4097}, size_t{60'000}}) {
    one.send(other, pattern(size, 1)).check("cannot send over RDS");
    compare(other.receive(size), pattern(size, 1), "a message");
    other.send(one, pattern(size, 2)).check("cannot send over RDS");
    compare(one.receive(size), pattern(size, 2), "an answer");
  }
  require(one.send(other, pattern(2 << 20, 3)).value == EMSGSIZE, "a message has a limit");
}

void access_remotely(const RdsSocket& near, const RdsSocket& far) {
  constexpr size_t kSize = 30'000;
  const auto vector_of = [](std::string& bytes) {
    return rds_iovec{reinterpret_cast<uintptr_t>(bytes.data()), bytes.size()};
  };
  std::string target = pattern(kSize, 4), source = pattern(kSize, 5), back = pattern(kSize, 6);
  rds_rdma_cookie_t cookie = 0;
  const rds_get_mr_args offer{vector_of(target), reinterpret_cast<uintptr_t>(&cookie), 0};
  far.send(near, "here", RDS_CMSG_RDMA_MAP, offer).check("cannot register memory");
  compare(near.receive(4), "here", "the message with a key");
  for (std::string* local : {&source, &back}) {
    const rds_iovec piece = vector_of(*local);
    const rds_rdma_args operation{
        cookie,
        {0, kSize},
        reinterpret_cast<uintptr_t>(&piece),
        1,
        uint64_t{RDS_RDMA_NOTIFY_ME} | (local == &source ? RDS_RDMA_READWRITE : 0),
        0};
    near.send(far, "done", RDS_CMSG_RDMA_ARGS, operation).check("cannot start an RDMA operation");
    rds_rdma_notify notice{};
    near.await_notice(RDS_CMSG_RDMA_STATUS).copy(reinterpret_cast<char*>(&notice), sizeof(notice));
    require(notice.status == RDS_RDMA_SUCCESS, "an RDMA operation works");
    compare(far.receive(4), "done", "the message of an RDMA operation");
  }
  compare(target, source, "an RDMA write");
  compare(back, source, "an RDMA read");
  // The offer holds the region until a later send is signalled, which every 17th fragment is.
  far.send(near, pattern(80'000, 9)).check("cannot send over RDS");
  compare(near.receive(80'000), pattern(80'000, 9), "a message of many fragments");
  far.set(SOL_RDS, RDS_FREE_MR, rds_free_mr_args{cookie, RDS_RDMA_INVALIDATE});
}

// A sender collects the cookies of its buffers in batches.
void send_without_copies(const RdsSocket& near, const RdsSocket& far) {
  constexpr uint32_t kBatch = 20;
  near.set(SOL_SOCKET, SO_ZEROCOPY, 1);
  const std::string data = pattern(10'000, 7);
  std::set<uint32_t> waiting;
  for (uint32_t cookie = 1; cookie <= kBatch; ++cookie) {
    near.send(far, data, RDS_CMSG_ZCOPY_COOKIE, cookie, MSG_ZEROCOPY)
        .check("cannot send without a copy");
    compare(far.receive(data.size()), data, "a message that was not copied");
    waiting.insert(cookie);
  }
  while (!waiting.empty()) {
    rds_zcopy_cookies done{};
    near.await_notice(RDS_CMSG_ZCOPY_COMPLETION).copy(reinterpret_cast<char*>(&done), sizeof(done));
    for (uint32_t i = 0; i < done.num; ++i)
      require(waiting.erase(done.cookies[i]) == 1, "each cookie comes back once");
  }
}

void talk_over_ipv6() {
  run("ip address add fe80::7/64 dev workload0 nodad");
  const RdsSocket one(RDS_TRANS_TCP, "fe80::7", 4009, "workload0"),
      other(RDS_TRANS_TCP, "fe80::7", 4010, "workload0");
  one.send(other, pattern(100, 8)).check("cannot send over IPv6");
  compare(other.receive(100), pattern(100, 8), "a message over IPv6");
}

// A connection outlives its sockets, and ends only with its transport.
WORKLOAD(rds) {
  const size_t before = rc_qps();
  Setup setup;
  setup.at_end([] { keep_trying([] { run("rmmod rds_rdma"); }); });
  {
    const RdsSocket near(RDS_TRANS_IB, address(), 4007), far(RDS_TRANS_IB, address(), 4008);
    exchange_messages(near, far);
    require(rc_qps() >= before + 2, "the messages go over RDMA");
    access_remotely(near, far);
  }
  setup.end();
}

// Only this transport sends without a copy. Within one namespace it would be bypassed.
WORKLOAD(rds_tcp) {
  Setup setup;
  setup.at_end([] { capture({words("ip link del workload0")}); });
  setup.at_end([] { keep_trying([] { run("rmmod rds_tcp"); }); });
  {
    std::optional<RdsSocket> far;
    std::async(std::launch::async, [&] {
      checked(unshare(CLONE_NEWNET), "unshare");
      output_of({words("ip -batch -")},
                "link add far up type veth peer name workload0 netns 1\n"
                "address add 203.0.113.2/24 dev far\n");
      far.emplace(RDS_TRANS_TCP, "203.0.113.2", 4008);
    }).get();
    output_of({words("ip -batch -")},
              "address add 203.0.113.1/24 dev workload0\nlink set workload0 up\n");
    const RdsSocket near(RDS_TRANS_TCP, "203.0.113.1", 4007);
    // The first send makes the connection too, and so has the most to undo if that fails.
    send_without_copies(near, *far);
    exchange_messages(near, *far);
    if (has_ipv6()) talk_over_ipv6();
  }
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
