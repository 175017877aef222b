// SPDX-License-Identifier: GPL-2.0
// Connections across the switch, while packets, links and the subnet manager fail.

#include "guest/matchers.h"
#include "lib/infiniband.h"
#include "lib/kernel_consumer.h"

namespace rdmalab::test {
namespace {

class FabricFault : public OnFabric {
 protected:
  void TearDown() override { EXPECT_GT(counters.bytes_on(0) + counters.bytes_on(3), 0U); }

  void aim(CmId& client) const {
    client.set_service_level(3).check("set the SL");
    client.resolve_address(server->where());
  }

  void expect_recovery(CmId& client) const {
    wait_for_fabric();
    client.resolve_route();
    cross(client, *establish(client, *server), 3);
  }

  std::unique_ptr<Listener> server = far_listener();
  SwitchCounters counters;
};
RUN_ON_FABRICS(FabricFault, "ib");

TEST_P(FabricFault, RejectDataCrossesTheSwitch) {
  KernelCmId client;
  client.resolve(server->where());
  ASSERT_THAT(client.connect(), Succeeds());
  const auto request = server->next_request();

  ASSERT_THAT(request->reject("busy"), Succeeds());
  const lab_cm_event event = client.expect(RDMA_CM_EVENT_REJECTED);

  EXPECT_EQ(event.status, kConsumerReject);
  EXPECT_EQ(reject_data(event), "busy" + std::string(144, '\0'));
}

// Without the REP, the active side cannot tell that the REJ is meant for it, and asks again.
TEST_P(FabricFault, RejectAfterALostRepBringsTheRequestAgain) {
  const MadFault loss("drop rep all");
  const int64_t before = mad_count("rep", "dropped");
  KernelCmId client;
  client.resolve(server->where());
  ASSERT_THAT(client.connect(), Succeeds());
  const auto first = server->next_request();
  first->accept();
  ASSERT_TRUE(eventually([&] { return mad_count("rep", "dropped") > before; }));

  ASSERT_THAT(first->reject("unheard"), Succeeds());
  ASSERT_THAT(server->next_request()->reject("busy"), Succeeds());
  const lab_cm_event event = client.expect(RDMA_CM_EVENT_REJECTED);

  EXPECT_EQ(event.status, kConsumerReject);
  EXPECT_EQ(reject_data(event), "busy" + std::string(144, '\0'));
}

TEST_P(FabricFault, LateReqRepOrRtuStillConnects) {
  for (const std::string kind : {"req", "rep", "rtu"}) {
    const MadFault delay("delay " + kind + " 1 200");
    const int64_t before = mad_count(kind, "delayed");
    CmId client;
    aim(client);
    client.resolve_route();

    cross(client, *establish(client, *server), 3);

    EXPECT_EQ(mad_count(kind, "delayed"), before + 1) << kind;
  }
}

TEST_P(FabricFault, OnlyTheNthQueryIsLostAndTheCoreAsksAgain) {
  std::array<CmId, 3> clients;
  for (CmId& client : clients) aim(client);
  const MadFault loss("drop path-query 2");
  const int64_t before = mad_count("path-query", "dropped");
  std::vector<int64_t> dropped;

  for (CmId& client : clients) {
    client.resolve_route();
    dropped.push_back(mad_count("path-query", "dropped") - before);
  }

  EXPECT_THAT(dropped, testing::ElementsAre(0, 1, 1));
  cross(clients[1], *establish(clients[1], *server), 3);
}

TEST_P(FabricFault, QueryWithoutAReplyTimesOut) {
  CmId client;
  aim(client);
  std::optional<MadFault> loss("drop path-reply all");

  ASSERT_EQ(rdma_resolve_route(client.get(), 300), 0);
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_ERROR).status, -ETIMEDOUT);

  loss.reset();
  expect_recovery(client);
}

TEST_P(FabricFault, ManagerKilledInMidQueryIsARouteErrorUntilItIsBack) {
  CmId client;
  aim(client);
  // The queries that reach it before it dies get no answer.
  std::optional<MadFault> silence("drop path-reply all");
  const int64_t before = mad_count("path-reply", "dropped");
  ASSERT_EQ(rdma_resolve_route(client.get(), 3000), 0);
  ASSERT_TRUE(eventually([&] { return mad_count("path-reply", "dropped") > before; }));

  kill_manager();
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_ERROR).status, -ETIMEDOUT);
  silence.reset();
  ASSERT_EQ(rdma_resolve_route(client.get(), 3000), 0);
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_ERROR).status, -EINVAL);

  start_manager();
  expect_recovery(client);
}

TEST_P(FabricFault, LinkCutInMidQueryIsARouteErrorUntilItIsBack) {
  // From the second adapter, whose way to the SA is the link.
  Listener near;
  std::optional<CmId> client;
  on_far_side([&] { client.emplace().resolve_address(near.where()); });
  ASSERT_THAT(client->set_service_level(3), Succeeds());
  std::optional<MadFault> loss("drop path-query all");
  const int64_t before = mad_count("path-query", "dropped");
  ASSERT_EQ(rdma_resolve_route(client->get(), 3000), 0);
  ASSERT_TRUE(eventually([&] { return mad_count("path-query", "dropped") > before; }));

  set_link("hca1", false);
  loss.reset();
  EXPECT_EQ(client->expect(RDMA_CM_EVENT_ROUTE_ERROR).status, -ETIMEDOUT);

  set_link("hca1", true);
  wait_for_fabric();
  client->resolve_route();
  cross(*establish(*client, near), *client, 3);
}

}  // namespace
}  // namespace rdmalab::test
