// SPDX-License-Identifier: GPL-2.0
#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/devices.h"

namespace rdmalab::test {
namespace {

TEST(LinkFlap, RxeConnectsOnceItsLinkIsBack) {
  const SoftDevice device("rxe", 72);
  run(fmt::format("ip link set {} down", device.link));
  run(fmt::format("ip link set {} up", device.link));
  ASSERT_TRUE(eventually([&] {
    return contains(run("rdma link show " + device.name + "/1"), "ACTIVE") &&
           contains(run("ibv_devinfo -v -d " + device.name), device.address);
  }));

  ASSERT_THAT(run(fmt::format("rdma res show qp link {}/1", device.name)),
              testing::Not(testing::HasSubstr("state ERR")));
  const std::string received = in_child([&] {
    Listener server(device.address);
    CmId client;
    const auto passive = connect(client, server);
    return transfer(client, *passive, "back");
  });
  EXPECT_EQ(received, "back");
}

}  // namespace
}  // namespace rdmalab::test
