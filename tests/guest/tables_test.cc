// SPDX-License-Identifier: GPL-2.0
// A switch does what its tables say, and discards what the specification has it discard.

#include "guest/unmanaged.h"

namespace rdmalab::test {
namespace {

class Tables : public Unmanaged {
 protected:
  void route(const std::string& lid, uint8_t port) {
    edit(IB_ATTR_LINEARFORWTBL, 0, [&](Block& ports) { ports.at(std::stoul(lid)) = port; });
  }
};
RUN_ON_FABRICS(Tables, "ib");

TEST_P(Tables, UnicastGoesNeitherBackNorNowhere) {
  // Each is a port for the second adapter's LID, and what counts its packet where.
  for (const auto& [exit, port, name] : {std::tuple(1, 1U, "PortRcvSwitchRelayErrors"),
                                         {255, 1U, "PortRcvSwitchRelayErrors"},
                                         {0, 1U, "PortRcvSwitchRelayErrors"},
                                         {3, 3U, "PortXmitDiscards"}}) {
    const int64_t before = at_switch(port, name);
    route(lid_of("hca1"), static_cast<uint8_t>(exit));

    send(10);

    EXPECT_GT(at_switch(port, name), before) << exit;
  }
  route(lid_of("hca1"), 2);
  send(20);
  EXPECT_EQ(length_received(), 20U);
}

TEST_P(Tables, SwitchAnswersOnlyAtALidThatItRoutesToItself) {
  const std::string query = "smpquery nodedesc " + switch_lid();

  route(switch_lid(), 255);
  EXPECT_NE(capture({words(query + " -t 100")}).status, 0);

  route(switch_lid(), 0);
  EXPECT_THAT(run(query), testing::HasSubstr("sw0"));
}

TEST_P(Tables, MulticastLeavesByThePortsOfItsMask) {
  constexpr unsigned kBlock = 9;
  rdma_ud_param group{nullptr, 0, far->address, 0xffffff, kQkey};
  group.ah_attr.dlid = 0xc000 + 32 * kBlock + 1;
  group.ah_attr.is_global = 1;
  group.ah_attr.grh.dgid.raw[0] = 0xff;
  Errno{ibv_attach_mcast(far->qp.get(), &group.ah_attr.grh.dgid, group.ah_attr.dlid)}.check(
      "attach");
  const auto send_with = [&](uint8_t ports, uint32_t length) {
    edit(IB_ATTR_MULTICASTFORWTBL, kBlock, [&](Block& masks) { masks[3] = ports; });
    near->own.send_datagram(near->qp.get(), group, length);
  };
  const int64_t echoed = at_switch(1, "PortXmitData");

  send_with(0b0010, 4000);
  send_with(0b0110, 3000);
  send_with(0, 2000);

  EXPECT_EQ(length_received(), 3000U);
  EXPECT_LT(4 * (at_switch(1, "PortXmitData") - echoed), 3000);
  ibv_detach_mcast(far->qp.get(), &group.ah_attr.grh.dgid, group.ah_attr.dlid);
}

TEST_P(Tables, VlMustBeOperationalAtBothEnds) {
  constexpr uint32_t kTwoVls = 2, kFourVls = 3;
  const fs::path errors = "/sys/class/infiniband/hca1/ports/1/counters/port_rcv_errors";
  const int64_t discarded = at_switch(2, "PortXmitDiscards");
  const int64_t refused = read_number(errors);
  // From port 1 to port 2, SLs 8 to 11 take VLs 15, 4, 3 and 1.
  edit(IB_ATTR_SLVL_TABLE, 0x0102, [](Block& pairs) {
    pairs[4] = 0xf4;
    pairs[5] = 0x31;
  });
  set_port_field(2, IB_PORT_OPER_VLS_F, kFourVls);
  set_port_field(1, IB_PORT_OPER_VLS_F, kTwoVls, "0,1,2");

  for (uint8_t sl = 8; sl <= 11; ++sl) send(sl, sl);

  EXPECT_EQ(length_received(), 11U);
  EXPECT_EQ(at_switch(2, "PortXmitDiscards"), discarded + 2);
  EXPECT_EQ(read_number(errors), refused + 1);
}

TEST_P(Tables, PacketMustFitTheMtu) {
  const int64_t discarded = at_switch(2, "PortXmitDiscards");
  set_port_field(2, IB_PORT_NEIGHBOR_MTU_F, IBV_MTU_1024);

  send(1025);
  send(1024);

  EXPECT_EQ(length_received(), 1024U);
  EXPECT_EQ(at_switch(2, "PortXmitDiscards"), discarded + 1);
}

}  // namespace
}  // namespace rdmalab::test
