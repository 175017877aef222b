// SPDX-License-Identifier: GPL-2.0
// Which priority rxe finds in an egress map. tests/host/wire_test.cc has whole conversations.

#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <net/if.h>

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/frames.h"

namespace rdmalab::test {
namespace {

constexpr const char* kOwn = "192.0.2.129";
// It is in the neighbour table, and never answers.
constexpr const char* kAbsent = "192.0.2.130";

class VlanPriority : public OnFabric {
 protected:
  void add_vlan(const std::string& egress_map) {
    run("ip link add link lab0 name lab0.6 up type vlan id 6 egress-qos-map " + egress_map);
    run(fmt::format("ip address add {}/30 dev lab0.6", kOwn));
    run(fmt::format("ip neighbour add {} lladdr 02:00:00:00:00:99 dev lab0.6", kAbsent));
    ASSERT_TRUE(eventually([] { return contains(run("ibv_devinfo -v"), kOwn); }));
    sockaddr_ll link{};
    link.sll_family = AF_PACKET;
    link.sll_protocol = htons(ETH_P_ALL);
    link.sll_ifindex = static_cast<int>(if_nametoindex("lab0"));
    checked(bind(tap_.get(), reinterpret_cast<sockaddr*>(&link), sizeof(link)), "bind");
  }

  // Of an RC send whose QP has the SL that a route would.
  int priority_of(std::optional<unsigned> sl) {
    CmId id;
    if (sl) id.set_service_level(*sl).check("set the SL");
    id.resolve_address(socket_address(kAbsent, 7492));
    id.resolve_route();
    id.make_qp();
    ibv_qp_attr attributes{};
    attributes.path_mtu = IBV_MTU_1024;
    attributes.dest_qp_num = ++destination_;
    attributes.ah_attr = address_of(id);
    move_qp(id.qp(), IBV_QPS_RTR, attributes,
            IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    move_qp(id.qp(), IBV_QPS_RTS, attributes,
            IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
                IBV_QP_MAX_QP_RD_ATOMIC);
    id.resources().post_send(id.qp(), 10);

    int priority = -1;
    EXPECT_TRUE(eventually([&] {
      const std::string bytes = read_some(tap_.get());
      const std::optional<RoceFrame> frame = parse_roce(bytes);
      if (frame) priority = frame->priority;
      return frame && frame->qpn == destination_;
    }));
    return priority;
  }

  static ibv_ah_attr address_of(const CmId& id) {
    const ibv_sa_path_rec& path = *id.get()->route.path_rec;
    ibv_ah_attr address{};
    address.is_global = address.port_num = address.grh.hop_limit = 1;
    address.sl = path.sl;
    address.grh.dgid = path.dgid;
    ibv_gid gid{};
    while (ibv_query_gid(id.get()->verbs, 1, address.grh.sgid_index, &gid) == 0 &&
           std::memcmp(&gid, &path.sgid, sizeof(gid)) != 0 && address.grh.sgid_index < UINT8_MAX) {
      ++address.grh.sgid_index;
    }
    return address;
  }

 private:
  Undo remove_{"ip link del lab0.6"};
  Fd tap_{socket(AF_PACKET, SOCK_RAW | SOCK_NONBLOCK, 0), "socket"};
  unsigned destination_ = 100;
};
RUN_ON_FABRICS(VlanPriority, "roce");

TEST_P(VlanPriority, IsTheLowThreeBitsOfEachSl) {
  add_vlan("0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7");

  for (unsigned sl = 0; sl < 16; ++sl) EXPECT_EQ(priority_of(sl), static_cast<int>(sl & 7));
}

TEST_P(VlanPriority, IsFoundWhereverTheMapHasIt) {
  add_vlan("0:2 3:5 12:3 65539:6");

  for (const unsigned sl : {0U, 2U, 3U, 5U, 6U}) EXPECT_EQ(priority_of(sl), static_cast<int>(sl));
}

TEST_P(VlanPriority, IsAsOnStockWithoutAnSlOrWhereTheMapLacksIt) {
  add_vlan("0:2 3:3");

  EXPECT_EQ(priority_of(std::nullopt), 2);
  EXPECT_EQ(priority_of(4), 2);
}

}  // namespace
}  // namespace rdmalab::test
