// SPDX-License-Identifier: GPL-2.0
#include <linux/netlink.h>
#include <rdma/rdma_cm_sl.h>
#include <rdma/rdma_netlink.h>

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"

namespace rdmalab::test {
namespace {

// The rules of the setter, which are the same everywhere.
using ServiceLevelSetter = OnFabric;
RUN_ON_FABRICS(ServiceLevelSetter, "roce", "iwarp");

// Fabrics on which it has an effect.
using ServiceLevel = OnFabric;
RUN_ON_FABRICS(ServiceLevel, "roce", "ib");

using ServiceLevelOnRoce = OnFabric;
RUN_ON_FABRICS(ServiceLevelOnRoce, "roce");

using ServiceLevelOnIwarp = OnFabric;
RUN_ON_FABRICS(ServiceLevelOnIwarp, "iwarp");

TEST_P(ServiceLevelSetter, TakesZeroToFifteenOnly) {
  CmId client;

  for (unsigned sl = 0; sl < 256; ++sl) {
    EXPECT_THAT(client.set_service_level(sl), FailsWith(sl < 16 ? 0 : EINVAL)) << sl;
  }
}

TEST_P(ServiceLevelSetter, TakesOneByteOnly) {
  CmId client;
  uint64_t zero = 0;

  for (const size_t length : {0U, 2U, 4U, 8U}) {
    EXPECT_THAT(
        Errno::of(rdma_set_option(client.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_SL, &zero, length)),
        FailsWith(EINVAL));
  }
}

TEST_P(ServiceLevelSetter, IsRefusedFromRouteResolutionOn) {
  Listener server;
  CmId client;
  client.resolve_address(server.where());
  ASSERT_THAT(client.set_service_level(1), Succeeds());

  ASSERT_EQ(rdma_resolve_route(client.get(), 5000), 0);
  EXPECT_THAT(client.set_service_level(2), FailsWith(EINVAL));
  client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
  EXPECT_THAT(client.set_service_level(2), FailsWith(EINVAL));
  const auto passive = establish(client, server);
  EXPECT_THAT(client.set_service_level(2), FailsWith(EINVAL));
  EXPECT_THAT(passive->set_service_level(2), FailsWith(EINVAL));
}

TEST_P(ServiceLevelSetter, HasNoEffectOnAListener) {
  Listener server;
  ASSERT_THAT(server.set_service_level(9), Succeeds());
  CmId client;

  const auto passive = connect(client, server);

  EXPECT_EQ(transfer(client, *passive, "data"), "data");
  if (fabric() == "iwarp") return;
  EXPECT_EQ(passive->qp_sl(), 0);
  EXPECT_EQ(client.qp_sl(), 0);
}

TEST_P(ServiceLevel, EveryValueReachesBothEnds) {
  for (const std::string& host : {address(), address6()}) {
    Listener server(host);
    for (int sl = 0; sl < 16; ++sl) {
      CmId client;
      ASSERT_THAT(client.set_service_level(static_cast<unsigned>(sl)), Succeeds());

      const auto passive = connect(client, server);

      EXPECT_EQ(client.qp_sl(), sl) << host;
      EXPECT_EQ(passive->qp_sl(), sl) << host;
      EXPECT_EQ(transfer(client, *passive, "data"), "data");
    }
  }
}

TEST_P(ServiceLevel, LastGoodCallWins) {
  Listener server;
  CmId client;
  ASSERT_THAT(client.set_service_level(3), Succeeds());
  client.resolve_address(server.where());
  ASSERT_THAT(client.set_service_level(12), Succeeds());
  ASSERT_THAT(client.set_service_level(16), FailsWith(EINVAL));
  client.resolve_route();
  ASSERT_THAT(client.set_service_level(4), FailsWith(EINVAL));

  const auto passive = establish(client, server);

  EXPECT_EQ(client.qp_sl(), 12);
}

TEST_P(ServiceLevel, ReachesTheAddressOfADatagramPeer) {
  Listener server(address(), RDMA_PS_UDP);
  CmId client(RDMA_PS_UDP);
  ASSERT_THAT(client.set_service_level(6), Succeeds());
  client.resolve_address(server.where());
  client.resolve_route();

  client.connect();
  const auto passive = server.next_request();
  passive->accept();

  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ESTABLISHED).ud.ah_attr.sl, 6);
}

TEST_P(ServiceLevel, ProgramsPathWithAnotherIsReplaced) {
  Listener server;
  CmId client;
  ASSERT_THAT(client.set_service_level(5), Succeeds());
  client.resolve_address(server.where());

  ASSERT_THAT(client.supply_path(2), Succeeds());
  client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED);

  EXPECT_EQ(client.path_sl(), 5);
  EXPECT_EQ(establish(client, server)->qp_sl(), 5);
}

TEST_P(ServiceLevel, ProgramsPathIsKeptIfItAgreesOrNoneIsSet) {
  Listener server;
  for (const bool set : {false, true}) {
    CmId client;
    ASSERT_THAT(set ? client.set_service_level(2) : Errno{}, Succeeds());
    client.resolve_address(server.where());

    ASSERT_THAT(client.supply_path(2), Succeeds());
    client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED);

    EXPECT_EQ(client.path_sl(), 2);
    EXPECT_EQ(client.get()->route.path_rec->mtu, IBV_MTU_256);
  }
}

TEST_P(ServiceLevel, KernelConsumerSetsIt) {
  Listener server;
  KernelCmId client;
  ASSERT_THAT(client.set_service_level(11), Succeeds());
  ASSERT_THAT(client.set_service_level(16), FailsWith(EINVAL));
  client.resolve(server.where());

  ASSERT_THAT(client.connect(), Succeeds());
  const auto passive = server.next_request();
  passive->accept();
  client.expect(RDMA_CM_EVENT_ESTABLISHED);

  EXPECT_EQ(client.qp_sl(), 11);
  EXPECT_EQ(passive->qp_sl(), 11);
  EXPECT_EQ(client.ah_sl(13), 13);
}

TEST_P(ServiceLevel, KernelsPathWithAnotherIsRefused) {
  Listener server;
  KernelCmId client;
  ASSERT_THAT(client.set_service_level(5), Succeeds());
  client.resolve_address(server.where());

  EXPECT_THAT(client.set_path(2), FailsWith(EINVAL));

  ASSERT_THAT(client.start_route(), Succeeds());
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED).path_sl, 5);
}

TEST_P(ServiceLevelOnRoce, TosBeforeOrAfterKeepsTheTrafficClass) {
  Listener server;
  for (const bool tos_first : {true, false}) {
    CmId client;
    if (tos_first) client.set_tos(0x68);
    ASSERT_THAT(client.set_service_level(7), Succeeds());
    if (!tos_first) client.set_tos(0x68);

    const auto passive = connect(client, server);

    EXPECT_EQ(client.qp_sl(), 7);
    EXPECT_EQ(passive->qp_sl(), 7);
    EXPECT_EQ(query_qp(client.qp()).ah_attr.grh.traffic_class, 0x68);
  }
}

TEST_P(ServiceLevelOnRoce, EvenZeroOverridesTheOneFromTheTos) {
  // The TOS 0x10 is priority 6, which this VLAN maps to 4.
  run("ip link add link lab0 name lab0.5 up type vlan id 5 egress-qos-map 6:4");
  const Undo remove("ip link del lab0.5");
  run("ip address add 192.0.2.75/32 dev lab0.5");
  ASSERT_TRUE(eventually([] { return contains(run("ibv_devinfo -v"), "192.0.2.75"); }));
  const auto sl_of = [](std::optional<unsigned> sl) {
    CmId client;
    client.set_tos(0x10);
    if (sl) client.set_service_level(*sl).check("set the SL");
    client.resolve_address(socket_address("192.0.2.75", 7475));
    client.resolve_route();
    return client.path_sl();
  };

  EXPECT_EQ(sl_of(std::nullopt), 4);
  EXPECT_EQ(sl_of(0), 0);
  EXPECT_EQ(sl_of(9), 9);
}

TEST_P(ServiceLevelOnRoce, CanBeSetAgainAfterTheRouteFails) {
  const SoftDevice device("rxe", 72);
  KernelCmId client;
  client.resolve_address(socket_address(device.address, 7476));
  run(fmt::format("ip link set {} mtu 200", device.link));
  ASSERT_THAT(client.start_route(), FailsWith(EINVAL));
  run(fmt::format("ip link set {} mtu 1500", device.link));

  ASSERT_THAT(client.set_service_level(8), Succeeds());
  ASSERT_THAT(client.start_route(), Succeeds());

  EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED).path_sl, 8);
}

TEST_P(ServiceLevelOnIwarp, IsAcceptedAndHasNoEffect) {
  Listener server;
  CmId client;
  ASSERT_THAT(client.set_service_level(5), Succeeds());

  const auto passive = connect(client, server);

  EXPECT_EQ(transfer(client, *passive, "data"), "data");
}

// How many path requests ibacm would get for one route on a simulated InfiniBand port.
int requests_to_local_service(std::optional<unsigned> sl) {
  const SimDevice device("ib");
  const Fd service(socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK, NETLINK_RDMA), "socket");
  const sockaddr_nl group{AF_NETLINK, 0, 0, 1U << (RDMA_NL_GROUP_LS - 1)};
  checked(bind(service.get(), reinterpret_cast<const sockaddr*>(&group), sizeof(group)), "bind");

  KernelCmId client;
  if (sl) client.set_service_level(*sl).check("set the SL");
  const sockaddr_storage port = ib_address(device.port_attribute(1, "gids/0"));
  client.resolve_address(port, port);
  client.start_route(100).check("rdma_resolve_route");
  client.expect(RDMA_CM_EVENT_ROUTE_ERROR);

  int requests = 0;
  for (char first = 0; recv(service.get(), &first, 1, 0) > 0;) ++requests;
  return requests;
}

TEST(ServiceLevelQuery, BypassesTheLocalServiceOnlyWhenOneIsSet) {
  EXPECT_EQ(requests_to_local_service(std::nullopt), 1);
  EXPECT_EQ(requests_to_local_service(3), 0);
}

}  // namespace
}  // namespace rdmalab::test
