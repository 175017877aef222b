// SPDX-License-Identifier: GPL-2.0
// The service level on InfiniBand, where it is a question to OpenSM's SA.

#include <infiniband/ib.h>

#include "guest/matchers.h"
#include "lib/infiniband.h"
#include "lib/kernel_consumer.h"

namespace rdmalab::test {
namespace {

using SlThroughSa = OnFabric;
RUN_ON_FABRICS(SlThroughSa, "ib");

// Both ends of a connection across the switch.
struct Crossing {
  explicit Crossing(std::optional<unsigned> sl, const std::string& host = {},
                    std::optional<uint8_t> tos = {})
      : server(far_listener(host)) {
    if (sl) client.set_service_level(*sl).check("set the SL");
    if (tos) client.set_tos(*tos);
    client.resolve_address(server->where());
    client.resolve_route();
    query.emplace();
    passive = establish(client, *server);
  }

  void expect_on(unsigned sl) {
    EXPECT_EQ(client.qp_sl(), static_cast<int>(sl));
    EXPECT_EQ(passive->qp_sl(), static_cast<int>(sl));
    cross(client, *passive, sl);
  }

  std::unique_ptr<Listener> server;
  CmId client;
  std::optional<PathQuery> query;
  std::unique_ptr<CmId> passive;
};

Event route_with(CmId& client, unsigned sl) {
  client.set_service_level(sl).check("set the SL");
  checked(rdma_resolve_route(client.get(), 10'000), "rdma_resolve_route");
  return client.next_event();
}

TEST_P(SlThroughSa, EachIsAskedForReachesBothEndsAndIsCounted) {
  for (unsigned sl = 0; sl < 16; ++sl) {
    Crossing link(sl);

    EXPECT_EQ(link.query->sl, sl);
    link.expect_on(sl);
  }
}

TEST_P(SlThroughSa, IsNotAskedForUnlessSet) {
  Crossing link(std::nullopt);

  EXPECT_EQ(link.query->sl, std::nullopt);
  link.expect_on(0);
}

TEST_P(SlThroughSa, GoesTogetherWithATos) {
  constexpr uint64_t kSelectsQosClass = 1 << 14;
  Crossing link(6, {}, 0x28);

  EXPECT_EQ(link.query->sl, 6U);
  EXPECT_NE(link.query->mask & kSelectsQosClass, 0U);
  EXPECT_EQ(link.query->bytes.substr(56 + 52, 2), "\x02\x86");
  link.expect_on(6);
}

TEST_P(SlThroughSa, WorksOverIpv6) {
  run("ping -c1 -w30 " + from_lab("RDMALAB_ADDR2_6"));
  Crossing link(11, from_lab("RDMALAB_ADDR2_6"));

  EXPECT_EQ(link.query->sl, 11U);
  link.expect_on(11);
}

TEST_P(SlThroughSa, WorksWithAfIb) {
  const auto generic = [](sockaddr_storage& address) {
    return reinterpret_cast<sockaddr*>(&address);
  };
  sockaddr_storage near = ib_address(port_attribute("hca0", "gids/0"));
  sockaddr_storage far = ib_address(port_attribute("hca1", "gids/0"));
  auto& service = reinterpret_cast<sockaddr_ib&>(far);
  service.sib_sid = htobe64(RDMA_IB_PS_IB | 7490);
  service.sib_sid_mask = ~0ULL;
  reinterpret_cast<sockaddr_ib&>(near).sib_sid = htobe64(RDMA_IB_PS_IB);
  CmId server(RDMA_PS_IB);
  checked(rdma_bind_addr(server.get(), generic(far)), "rdma_bind_addr");
  checked(rdma_listen(server.get(), 1), "rdma_listen");
  CmId client(RDMA_PS_IB);
  checked(rdma_resolve_addr(client.get(), generic(near), generic(far), 10'000),
          "rdma_resolve_addr");
  client.expect(RDMA_CM_EVENT_ADDR_RESOLVED);

  ASSERT_EQ(route_with(client, 13).type, RDMA_CM_EVENT_ROUTE_RESOLVED);
  EXPECT_EQ(PathQuery().sl, 13U);
  // With AF_IB the program supplies the CM's header, which begins with its version.
  client.connect(std::string(36, '\0'));
  CmId passive(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id);
  passive.accept();
  client.expect(RDMA_CM_EVENT_ESTABLISHED);

  EXPECT_EQ(passive.qp_sl(), 13);
  cross(client, passive, 13);
}

TEST_P(SlThroughSa, WorksInAPartitionAndOverridesItsSl) {
  const std::string plain = "Default=0x7fff, ipoib : ALL=full ;\n";
  const ManagerSetting partition("partitions.conf",
                                 plain + "Storage=0x21, ipoib, sl=2 : ALL=full ;");
  const auto add_child = [](const std::string& parent, const std::string& host) {
    run(fmt::format("ip link add link {0} name {0}.8021 up type ipoib pkey 0x8021", parent));
    run(fmt::format("ip address add {}/30 dev {}.8021", host, parent));
  };
  const Undo remove_near("ip link del ib0.8021");
  const Undo remove_far(fmt::format("ip -n {} link del ib1.8021", from_lab("RDMALAB_NETNS2")));
  add_child("ib0", "192.0.2.129");
  on_far_side([&] { add_child("ib1", "192.0.2.130"); });
  ASSERT_TRUE(eventually([] { return capture({words("ping -c1 -W1 192.0.2.130")}).status == 0; }));

  Crossing(std::nullopt, "192.0.2.130").expect_on(2);
  Crossing link(7, "192.0.2.130");

  EXPECT_EQ(ntohs(link.client.get()->route.path_rec->pkey), 0x8021);
  link.expect_on(7);
}

TEST_P(SlThroughSa, OneThatThePolicyForbidsIsARouteErrorAndAnotherCanBeSet) {
  const auto server = far_listener();
  const ManagerSetting policy(
      "qos-policy.conf",
      fmt::format("qos-ulps\n default : 0\n any, service-id {:#x} : 4\nend-qos-ulps",
                  RDMA_IB_IP_PS_TCP | ntohs(rdma_get_src_port(server->get()))));
  CmId client;
  client.resolve_address(server->where());

  for (const unsigned sl : {0U, 5U}) {
    const Event refusal = route_with(client, sl);
    EXPECT_EQ(refusal.type, RDMA_CM_EVENT_ROUTE_ERROR);
    EXPECT_EQ(refusal.status, -EINVAL);
  }
  ASSERT_EQ(route_with(client, 4).type, RDMA_CM_EVENT_ROUTE_RESOLVED);

  cross(client, *establish(client, *server), 4);
}

TEST_P(SlThroughSa, OneWithoutALaneIsARouteError) {
  const ManagerSetting mapping("opensm.conf", "qos_swe_sl2vl 0,1,2,3,4,15,6,7,0,1,2,3,4,5,6,7",
                               "qos_swe_sl2vl 0,1,2,3,4,5,6,7,0,1,2,3,4,5,6,7");
  CmId client;
  client.resolve_address(socket_address(from_lab("RDMALAB_ADDR2"), 7491));

  EXPECT_EQ(route_with(client, 5).type, RDMA_CM_EVENT_ROUTE_ERROR);
  Crossing(6).expect_on(6);
}

TEST_P(SlThroughSa, IsHonouredAtBothDoorsOfIbacm) {
  if (find_program("ibacm").empty()) GTEST_SKIP() << "the host has no ibacm, and no apt to get it";
  const fs::path providers = find_program("ibacm").parent_path().parent_path();
  const fs::path provider =
      trim(output_of({{"find", providers, "-name", "libibacmp.so", "-print", "-quit"}}));
  write_file("/tmp/acm-options",
             "provider_lib_path " + provider.parent_path().string() +
                 "\n"
                 "log_file /tmp/acm.log\nlock_file /tmp/acm.pid\nlog_level 2\nserver_mode unix\n"
                 "support_ips_in_addr_cfg 1\nroute_prot sa\n");
  write_file("/tmp/acm-addresses", fmt::format("{} hca0 1 default\n{} hca1 1 default\n", address(),
                                               from_lab("RDMALAB_ADDR2")));
  const Process ibacm({words("ibacm -P -O /tmp/acm-options -A /tmp/acm-addresses")});
  const auto server = far_listener();
  ASSERT_TRUE(eventually([] {
    return contains(
        capture({{"ib_acme", "-f", "i", "-s", address(), "-d", from_lab("RDMALAB_ADDR2")}}).out,
        "dlid");
  })) << read_file("/tmp/acm.log");
  const auto queries_during = [](const std::function<void()>& work) {
    const int64_t before = mad_count("path-query", "sent");
    work();
    return mad_count("path-query", "sent") - before;
  };
  const auto kernel_route = [&](std::optional<unsigned> sl) {
    KernelCmId client;
    if (sl) client.set_service_level(*sl).check("set the SL");
    client.resolve_address(server->where());
    client.start_route().check("rdma_resolve_route");
    EXPECT_EQ(client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED).path_sl, sl.value_or(0));
  };

  // Without an SL the SA hears nothing, which shows that ibacm does answer at both.
  Crossing(std::nullopt).expect_on(0);
  kernel_route(std::nullopt);
  EXPECT_EQ(queries_during([] { const Crossing link(std::nullopt); }), 0);
  EXPECT_EQ(queries_during([&] { kernel_route(std::nullopt); }), 0);

  Crossing(9).expect_on(9);
  EXPECT_EQ(queries_during([&] { kernel_route(10); }), 1);
  EXPECT_EQ(PathQuery().sl, 10U);
}

}  // namespace
}  // namespace rdmalab::test
