// SPDX-License-Identifier: GPL-2.0
// service_level_map in rdma_cm's configfs.

#include "lib/sl_map.h"

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"

namespace rdmalab::test {
namespace {

class ServiceLevelMap : public OnFabric {
 protected:
  // Of both QPs, if they agree.
  static int sl_to(uint16_t port, std::optional<unsigned> before = {},
                   std::optional<unsigned> after = {}) {
    Listener server(address(), RDMA_PS_TCP, port);
    CmId client;
    if (before) client.set_service_level(*before).check("set the SL");
    client.resolve_address(server.where());
    if (after) client.set_service_level(*after).check("set the SL");
    client.resolve_route();
    const auto passive = establish(client, server);
    return client.qp_sl() == passive->qp_sl() ? client.qp_sl() : -1;
  }

  SlMap map;
};
RUN_ON_FABRICS(ServiceLevelMap, "roce", "ib");

TEST_P(ServiceLevelMap, IsEmptyAtFirstAndThenServesItsPortsOnly) {
  EXPECT_EQ(map.text(), "");
  EXPECT_EQ(sl_to(4420), 0);

  ASSERT_THAT(map.set("4420=3 65535=15\n"), Succeeds());
  EXPECT_EQ(sl_to(4420), 3);
  EXPECT_EQ(sl_to(65535), 15);
  EXPECT_EQ(sl_to(4421), 0);

  ASSERT_THAT(map.set("\n"), Succeeds());
  EXPECT_EQ(sl_to(4420), 0);
}

TEST_P(ServiceLevelMap, LosesToTheSetterEvenWithZero) {
  ASSERT_THAT(map.set("4420=3"), Succeeds());

  EXPECT_EQ(sl_to(4420, 7), 7);
  EXPECT_EQ(sl_to(4420, 0), 0);
  EXPECT_EQ(sl_to(4420, std::nullopt, 9), 9);
}

TEST_P(ServiceLevelMap, ServesKernelConsumersAndBeatsASuppliedPath) {
  ASSERT_THAT(map.set("4420=3"), Succeeds());
  KernelCmId kernel;
  CmId program;
  kernel.resolve_address(socket_address(address(), 4420));
  program.resolve_address(socket_address(address(), 4420));

  ASSERT_THAT(kernel.start_route(), Succeeds());
  ASSERT_THAT(program.supply_path(2), Succeeds());

  EXPECT_EQ(kernel.expect(RDMA_CM_EVENT_ROUTE_RESOLVED).path_sl, 3);
  program.expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
  EXPECT_EQ(program.path_sl(), 3);
}

TEST_P(ServiceLevelMap, ReadsTextAsPeopleSaveIt) {
  for (const char* text : {"4420=3,18515=0", "4420=3\r\n18515=0\r\n", "  4420=3\t18515=00 ",
                           "\xef\xbb\xbf# storage\n4420=3 # NVMe\n\n18515=0"}) {
    ASSERT_THAT(map.set("1=1"), Succeeds());

    EXPECT_THAT(map.set(text), Succeeds()) << text;
    EXPECT_EQ(map.text(), "4420=3 18515=0\n");
  }
}

TEST_P(ServiceLevelMap, BadOrTooMuchTextChangesNothing) {
  std::string most;
  for (int port = 1; port <= 64; ++port)
    most += fmt::format("{}=1{}", port, port < 64 ? " " : "\n");
  ASSERT_THAT(map.set(most), Succeeds());

  for (const char* text : {"4420", "4420=", "=3", "4420=16", "4420=-1", "0=3", "65536=3", "nvme=3",
                           "4420=3=3", "1=1 4420=3x", "4420=3 4420=4"}) {
    EXPECT_THAT(map.set(text), FailsWith(EINVAL)) << text;
  }
  EXPECT_THAT(map.set(std::string("1=1\0"
                                  "2=2",
                                  7)),
              FailsWith(EINVAL));
  EXPECT_THAT(map.set(most + "65=1"), FailsWith(E2BIG));
  EXPECT_THAT(map.set("1=1" + std::string(5000, ' ') + "2=2"), FailsWith(E2BIG));

  EXPECT_EQ(map.text(), most);
}

TEST_P(ServiceLevelMap, BelongsToOneDeviceAndGoesWithIt) {
  std::optional<SimDevice> other("roce");
  const SlMap others(other->name());
  ASSERT_THAT(others.set("4420=5"), Succeeds());
  EXPECT_EQ(map.text(), "");
  EXPECT_EQ(sl_to(4420), 0);

  other.reset();
  other.emplace("roce");

  EXPECT_EQ(others.text(), "");
}

}  // namespace
}  // namespace rdmalab::test
