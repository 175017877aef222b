// SPDX-License-Identifier: GPL-2.0
// "rdmalab res" on live objects, and the raw dump of an SRQ.

#include <nlohmann/json.hpp>

#include "guest/matchers.h"
#include "lib/devices.h"
#include "lib/raw.h"
#include "lib/vlan.h"

namespace rdmalab::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;

using Res = OnFabric;
RUN_ON_FABRICS(Res, "roce", "iwarp");

using ResOnRxe = OnFabric;
RUN_ON_FABRICS(ResOnRxe, "roce", "ib");

json qp_of(const CmId& id) {
  return json::parse(run(fmt::format("rdmalab res qp --dev {} --id {} --json", device_name(),
                                     id.qp()->qp_num)))["objects"]
      .at(0);
}

TEST_P(Res, SavedDumpsReadAsTheLiveOnes) {
  const Connection link;

  for (const std::string kind : {"qp", "cq", "mr"}) {
    json live = json::parse(run("rdmalab res --json " + kind));
    ASSERT_GE(live["objects"].size(), 2U);
    // A raw dump does not name owners.
    for (json& object : live["objects"]) {
      object.erase("pid");
      object.erase("comm");
    }
    for (const std::string style : {"-j", "-jp"}) {
      const std::string saved = run(fmt::format("rdma res show {} -r {}", kind, style));

      EXPECT_EQ(json::parse(output_of({words("rdmalab res --json --from - " + kind)}, saved)), live)
          << saved;
    }
  }
}

TEST_P(Res, WatchShowsWhatChanged) {
  Connection link;
  std::optional<Connection> other(std::in_place);
  const Fd output = memory_file();
  const Process watch(
      {.argv = words("rdmalab res qp --watch --interval 0.05"), .out = output.get()});
  const auto shows = [&](const std::string& text) {
    return eventually(
        [&] { return contains(read_file(fmt::format("/proc/self/fd/{}", output.get())), text); });
  };
  ASSERT_TRUE(shows("RTS"));
  const uint32_t leaver = other->active.qp()->qp_num;

  link.active.resources().post_receive(link.active.qp());
  other.reset();

  EXPECT_TRUE(shows(fmt::format("qp {}: rq_count 0 -> 1", link.active.qp()->qp_num)));
  EXPECT_TRUE(shows(fmt::format("qp {}: gone", leaver)));
}

TEST_P(Res, NamesWhatIsNotThere) {
  EXPECT_THAT(capture({words("rdmalab res qp --dev nothing")}).err,
              ContainsRegex("no RDMA device"));
  EXPECT_THAT(capture({words("rdmalab res cq --id 99999")}).err,
              ContainsRegex("there is no cq 99999"));
}

TEST_P(Res, SrqShowsItsQueueAndUsers) {
  if (!contains(read_file("/proc/kallsyms"), "nldev_res_get_srq_raw_dumpit"))
    GTEST_SKIP() << "this kernel has no hook for raw SRQ dumps";
  const auto context = open_device();
  Resources resources(context.get());
  ibv_srq_init_attr wish{nullptr, {30, 2, 0}};
  const Verb<ibv_srq> srq(made(ibv_create_srq(resources.pd(), &wish), "ibv_create_srq"));
  ibv_qp_init_attr attributes = resources.qp_attributes();
  attributes.srq = srq.get();
  const Verb<ibv_qp> qp(made(ibv_create_qp(resources.pd(), &attributes), "ibv_create_qp"));
  ibv_sge piece{reinterpret_cast<uintptr_t>(resources.buffer().data()), 8, resources.mr()->lkey};
  ibv_recv_wr request{0, nullptr, &piece, 1};
  ibv_recv_wr* bad = nullptr;
  for (int i = 0; i < 5; ++i) ASSERT_EQ(ibv_post_srq_recv(srq.get(), &request, &bad), 0);
  ibv_srq_attr limit{0, 0, 3};
  ASSERT_EQ(ibv_modify_srq(srq.get(), &limit, IBV_SRQ_LIMIT), 0);

  const json record = json::parse(run("rdmalab res srq --json"))["objects"].at(0);

  EXPECT_EQ(record["id"], dump(nldev::kSrq, false).entries.at(0).number(RDMA_NLDEV_ATTR_RES_SRQN));
  EXPECT_EQ(record["count"], 5);
  EXPECT_GE(record["capacity"], 30);
  EXPECT_EQ(record["users"], 1);
  EXPECT_EQ(record["limit"], 3);
  EXPECT_EQ(record["max_sge"], 2);
  EXPECT_EQ(record["is_user"], true);
}

TEST_P(ResOnRxe, ShowsAConnectionsSl) {
  Listener server;
  CmId client;
  ASSERT_THAT(client.set_service_level(12), Succeeds());
  const auto passive = connect(client, server);

  EXPECT_THAT(run("rdmalab res qp"),
              ContainsRegex(fmt::format("\n{} +{} +rxe +RC +RTS +12 +{} ", device_name(),
                                        client.qp()->qp_num, passive->qp()->qp_num)));
}

TEST(ResOfPorts, SavedDumpHasTheQp1OfEach) {
  const SimDevice device("roce:2");
  if (!contains(run("rdma res show qp link dut/2"), "GSI"))
    GTEST_SKIP() << "this kernel tracks the QP1 of only one port";

  const std::string table =
      output_of({words("rdmalab res qp --dev dut --from -")}, run("rdma res show qp -r -j"));

  EXPECT_EQ(lines(table).size(), 3U) << table;
  EXPECT_THAT(table, ContainsRegex("\ndut +1 +rdmasim +2 +GSI"));
}

using ResOnRoce = OnFabric;
RUN_ON_FABRICS(ResOnRoce, "roce");

// With a retry count of 7, no counter runs down.
TEST_P(ResOnRoce, NamesTheOwnerOfAQpWhosePeerIsDead) {
  DeadEndVlan vlan("0:0");
  CmId id;
  vlan.aim(id, 14, 7);
  id.resources().post_send(id.qp(), 10);

  const auto row = ContainsRegex(
      fmt::format("\nrxe0 +{} [^\n]* {} +guest-tests +retransmitting to a silent peer\n",
                  id.qp()->qp_num, getpid()));
  std::string table;
  eventually([&] { return testing::Value(table = run("rdmalab res qp"), row); });

  EXPECT_THAT(table, row);
  EXPECT_THAT(table, ContainsRegex(" GSI [^\n]* \\[ib_core\\] +-\n"));
}

// Connects, and sends to a peer that has posted no receive. Returns that peer.
std::unique_ptr<CmId> send_too_soon(CmId& client, Listener& server, uint8_t rnr_retries) {
  client.resolve_address(server.where());
  client.resolve_route();
  // With fewer, rxe's retransmit timer would end the stall in an error.
  rdma_conn_param patient = client.make_qp();
  patient.retry_count = 7;
  checked(rdma_connect(client.get(), &patient), "rdma_connect");
  auto passive = server.next_request();
  rdma_conn_param granted = passive->make_qp();
  granted.rnr_retry_count = rnr_retries;
  checked(rdma_accept(passive->get(), &granted), "rdma_accept");
  client.expect(RDMA_CM_EVENT_ESTABLISHED);
  client.resources().post_send(client.qp(), 10);
  return passive;
}

// An old rxe uses up its retries at once, where a new one takes four seconds.
bool waits_out_rnr_timer() {
  constexpr uint8_t kRetries = 6;
  Listener server;
  CmId client;
  const auto passive = send_too_soon(client, server, kRetries);
  const auto left = [&] {
    return raw_record<rdma_raw_rxe_qp>(nldev::kQp, client.qp()->qp_num).rnr_retry_left;
  };
  if (!eventually([&] { return left() < kRetries - 1; })) throw Error("the peer sent no RNR NAK");
  return left() > 0;
}

// The case of Documentation/features.rst.
TEST_P(ResOnRxe, FindsTheSenderThatWaitsForAReceive) {
  if (!waits_out_rnr_timer())
    GTEST_SKIP() << "this kernel's rxe does not wait out an RNR timer, and would stall a CPU";
  Listener server;
  CmId client;
  const auto passive = send_too_soon(client, server, 7);

  json sender;
  ASSERT_TRUE(eventually([&] {
    sender = qp_of(client);
    return contains(sender["req_wait"].get<Strings>(), "rnr-timer");
  }));
  const json receiver = qp_of(*passive);

  EXPECT_EQ(sender["reason"], "waiting for a receive at the peer");
  EXPECT_EQ(sender["sq_count"], 1);
  EXPECT_EQ(sender["rnr_retry"], 7);
  EXPECT_EQ(sender["retry_cnt"], 7);
  EXPECT_EQ(sender["dest_qpn"], receiver["id"]);
  EXPECT_EQ(receiver["rq_count"], 0);
  EXPECT_EQ(receiver["resp_psn"], sender["comp_psn"]);

  passive->resources().post_receive(passive->qp());
  client.resources().complete();
  EXPECT_EQ(qp_of(client)["sq_count"], 0);
}

}  // namespace
}  // namespace rdmalab::test
