// SPDX-License-Identifier: GPL-2.0
// What rdma_consumer_reject_data() gives a kernel consumer.

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/kernel_consumer.h"
#include "lib/tcp.h"

namespace rdmalab::test {
namespace {

constexpr int kNoSuchService = 8;
constexpr size_t kRejectSize = 148;

using RejectData = OnFabric;
RUN_ON_FABRICS(RejectData, "roce", "ib");

using RejectDataOnIwarp = OnFabric;
RUN_ON_FABRICS(RejectDataOnIwarp, "iwarp");

std::string pattern(size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += static_cast<char>(bytes.size() % 251 + 1);
  return bytes;
}

std::string padded(std::string data) {
  data.resize(kRejectSize);
  return data;
}

// A kernel consumer whose request waits for a program's answer.
struct Request {
  explicit Request(ibv_qp_type type = IBV_QPT_RC)
      : server(address(), type == IBV_QPT_UD ? RDMA_PS_UDP : RDMA_PS_TCP), client(type) {
    client.resolve(server.where());
    client.connect().check("rdma_connect");
    passive = server.next_request();
  }

  lab_cm_event reject(const std::string& data) {
    passive->reject(data).check("rdma_reject");
    return client.expect(RDMA_CM_EVENT_REJECTED);
  }

  Listener server;
  KernelCmId client;
  std::unique_ptr<CmId> passive;
};

TEST_P(RejectData, IsPaddedTo148Bytes) {
  for (const size_t size : {0U, 1U, 148U}) {
    const lab_cm_event event = Request().reject(pattern(size));

    EXPECT_EQ(event.status, kConsumerReject);
    EXPECT_EQ(reject_data(event), padded(pattern(size))) << size;
  }
}

TEST_P(RejectData, OneByteTooManyIsRefusedAtTheSender) {
  EXPECT_THAT(Request().passive->reject(pattern(kRejectSize + 1)), FailsWith(EINVAL));
}

TEST_P(RejectData, DestroyedRequestCountsAsTheConsumersReject) {
  Request request;

  request.passive.reset();

  EXPECT_EQ(reject_data(request.client.expect(RDMA_CM_EVENT_REJECTED)), padded(""));
}

TEST_P(RejectData, NoListenerGivesNone) {
  KernelCmId client;
  client.resolve(socket_address(address(), 7480));

  ASSERT_THAT(client.connect(), Succeeds());
  const lab_cm_event event = client.expect(RDMA_CM_EVENT_REJECTED);

  EXPECT_EQ(event.status, kNoSuchService);
  EXPECT_EQ(reject_data(event), std::nullopt);
}

TEST_P(RejectData, DatagramRejectGivesNone) {
  Request request(IBV_QPT_UD);

  ASSERT_THAT(request.passive->reject("busy"), Succeeds());
  const lab_cm_event event = request.client.expect(RDMA_CM_EVENT_UNREACHABLE);

  EXPECT_EQ(event.event_data_len, 136);
  EXPECT_EQ(reject_data(event), std::nullopt);
}

using WithdrawnRep = OnFabric;
RUN_ON_FABRICS(WithdrawnRep, "roce");

// The CM counts a packet as sent when it has stopped waiting for the answer.
TEST_P(WithdrawnRep, IsNotKeptForRetries) {
  const fs::path sent = "/sys/class/infiniband/" + device_name() + "/ports/1/cm_tx_msgs/rep";
  const int64_t before = read_number(sent);
  const fs::path received = sent.parent_path().parent_path() / "cm_rx_msgs/rep";
  const int64_t arrived = read_number(received);
  Listener server;
  CmId client;
  client.resolve_address(server.where());
  client.resolve_route();
  client.connect();
  const auto passive = server.next_request();
  // No RTU comes, since librdmacm sends that when the client takes its event.
  passive->accept();
  ASSERT_TRUE(eventually([&] { return read_number(received) > arrived; }));

  ASSERT_THAT(passive->reject("on second thoughts"), Succeeds());

  EXPECT_TRUE(eventually([&] { return read_number(sent) == before + 1; }));
}

TEST_P(RejectDataOnIwarp, ArrivesAsSent) {
  for (const size_t size : {1U, 148U, 251U}) {
    const lab_cm_event event = Request().reject(pattern(size));

    EXPECT_EQ(event.status, -ECONNREFUSED);
    EXPECT_EQ(reject_data(event), pattern(size));
  }
}

TEST_P(RejectDataOnIwarp, LongestArrivesWhole) {
  for (const size_t size : {252U, 255U})
    EXPECT_EQ(reject_data(Request().reject(pattern(size))), pattern(size));
}

TEST_P(RejectDataOnIwarp, NoDataGivesNone) {
  const lab_cm_event event = Request().reject("");

  EXPECT_EQ(event.status, -ECONNREFUSED);
  EXPECT_EQ(reject_data(event), std::nullopt);
}

TEST_P(RejectDataOnIwarp, NoListenerFailsTheCallItself) {
  KernelCmId client;
  client.resolve(socket_address(address(), 7480));

  EXPECT_THAT(client.connect(), FailsWith(ECONNREFUSED));
}

// The flags and revision of an MPA frame: RFC 5044, 7.1.1, and RFC 6581.
enum : uint16_t { kMarkers = 0x8000, kReject = 0x2000, kVersion1 = 1, kVersion2 = 0x1002 };

std::string mpa_reply(unsigned flags, std::string data) {
  if ((flags & kVersion2) == kVersion2) data.insert(0, 4, '\0');
  const auto byte = [](size_t value) { return static_cast<char>(value & 0xff); };
  return "MPA ID Rep Frame" +
         std::string{byte(flags >> 8), byte(flags), byte(data.size() >> 8), byte(data.size())} +
         data;
}

// The event for an answer that siw itself would never give, from a plain TCP peer.
lab_cm_event answered_with(const std::string& frame) {
  sockaddr_storage where = socket_address(address(), 0);
  const Fd listener = tcp_listen(where);
  socklen_t size = sizeof(where);
  checked(getsockname(listener.get(), reinterpret_cast<sockaddr*>(&where), &size), "getsockname");

  KernelCmId client;
  client.resolve(where);
  client.connect().check("rdma_connect");
  Fd peer(accept(listener.get(), nullptr, nullptr), "accept");
  read_some(peer.get());
  write_all(peer.get(), frame, "reply");
  if (frame.empty()) peer.reset();
  return client.next_event();
}

TEST_P(RejectDataOnIwarp, MarkerMismatchIsNotTheConsumers) {
  const lab_cm_event event = answered_with(mpa_reply(kVersion2 | kMarkers, "an accept's data"));

  EXPECT_EQ(event.status, -ECONNRESET);
  EXPECT_EQ(reject_data(event), std::nullopt);
}

TEST_P(RejectDataOnIwarp, ClosedConnectionIsNotTheConsumers) {
  const lab_cm_event event = answered_with("");

  EXPECT_NE(event.event, RDMA_CM_EVENT_ESTABLISHED);
  EXPECT_EQ(reject_data(event), std::nullopt);
}

TEST_P(RejectDataOnIwarp, OlderPeersDataHasNoControlWords) {
  EXPECT_EQ(reject_data(answered_with(mpa_reply(kVersion1 | kReject, "version one"))),
            "version one");
}

TEST_P(RejectDataOnIwarp, MoreThanAnEventHoldsFailsTheConnection) {
  for (const unsigned flags :
       std::initializer_list<unsigned>{kVersion2, kVersion2 | kReject, kVersion1 | kReject}) {
    for (const size_t size : {256U, 300U, 600U}) {
      const lab_cm_event event = answered_with(mpa_reply(flags, pattern(size)));

      EXPECT_EQ(event.event, RDMA_CM_EVENT_CONNECT_ERROR) << flags << " " << size;
      EXPECT_EQ(event.event_data_len, 0);
    }
  }
}

TEST_P(RejectDataOnIwarp, RequestWithMoreThanAnEventHoldsIsRefused) {
  Listener server;
  const auto ask = [&](size_t size) {
    Fd peer = tcp_connect(server.where());
    write_all(peer.get(), replace_all(mpa_reply(kVersion2, pattern(size)), "Rep", "Req"),
              "request");
    return peer;
  };
  const Fd too_long = ask(256);
  ASSERT_TRUE(becomes_readable(too_long.get()));

  const Fd longest = ask(255);
  const Event request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  const CmId passive(request.id);

  EXPECT_EQ(request.data, pattern(255));
}

}  // namespace
}  // namespace rdmalab::test
