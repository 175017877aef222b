// SPDX-License-Identifier: GPL-2.0
// Links that take time, with one lane that the switch does not serve.

#include "guest/unmanaged.h"

namespace rdmalab::test {
namespace {

class Lanes : public Unmanaged {
 protected:
  static constexpr uint8_t kBlocked = 5;
  static constexpr uint32_t kEndlessLife = 20, kLargePacket = 4000;

  void SetUp() override {
    Unmanaged::SetUp();
    set_link_rate(1'000'000'000);
    set_port_field(2, IB_PORT_HOQ_LIFE_F, kEndlessLife);
    weigh(0);
  }

  // OpenSM has given each VL the entry of its number in the low table.
  void weigh(uint8_t weight) {
    edit(IB_ATTR_VL_ARBITRATION, 1 << 16 | 2,
         [&](Block& entries) { entries[2 * kBlocked + 1] = weight; });
  }

  static int64_t waited(const std::string& device) {
    return std::stoll(port_attribute(device, "counters/port_xmit_wait"));
  }

  static void connect_ends(End& one, End& other, uint8_t sl) {
    one.address.sl = other.address.sl = sl;
    connect_qp(one.qp.get(), other.address, other.qp->qp_num, 14, 7);
    connect_qp(other.qp.get(), one.address, one.qp->qp_num, 14, 7);
  }

  // The first adapter answers, so the data takes the way of a datagram.
  struct LargeRead {
    LargeRead() {
      connect_ends(reader, holder, kBlocked);
      ibv_sge piece{reinterpret_cast<uintptr_t>(copy.data()), static_cast<uint32_t>(copy.size()),
                    target->lkey};
      ibv_send_wr request{}, *bad = nullptr;
      request.sg_list = &piece;
      request.num_sge = 1;
      request.opcode = IBV_WR_RDMA_READ;
      request.send_flags = IBV_SEND_SIGNALED;
      request.wr.rdma = {reinterpret_cast<uintptr_t>(data.data()), source->rkey};
      const int64_t before = waited("hca0");
      Errno{ibv_post_send(reader.qp.get(), &request, &bad)}.check("ibv_post_send");
      EXPECT_TRUE(eventually([&] { return waited("hca0") > before; }));
    }

    End reader{"hca1", IBV_QPT_RC}, holder{"hca0", IBV_QPT_RC};
    std::string data = std::string(1 << 20, 'd'), copy = std::string(data.size(), '\0');
    Verb<ibv_mr> source{ibv_reg_mr(holder.own.pd(), data.data(), data.size(), kFullAccess)};
    Verb<ibv_mr> target{ibv_reg_mr(reader.own.pd(), copy.data(), copy.size(), kFullAccess)};
  };
};
RUN_ON_FABRICS(Lanes, "ib");

TEST_P(Lanes, FullLaneStopsItsSenderAndLosesNothing) {
  constexpr int kPackets = 200;
  const SwitchCounters counters;
  const int64_t discarded = at_switch(2, "PortXmitDiscards");
  const int64_t before = waited("hca0");
  std::atomic<int> sent = 0;

  std::jthread sender([&] {
    for (; sent < kPackets; ++sent) send(kLargePacket, kBlocked);
  });
  ASSERT_TRUE(eventually([&] { return sent > 60 && waited("hca0") > before; }));
  run("ping -c3 -A " + from_lab("RDMALAB_ADDR2"));
  EXPECT_LT(sent, 70);
  EXPECT_EQ(counters.bytes_on(kBlocked), 0U);

  weigh(1);
  EXPECT_TRUE(eventually([&] { return counters.bytes_on(kBlocked) > kPackets * kLargePacket; }));
  EXPECT_EQ(at_switch(2, "PortXmitDiscards"), discarded);
  run(fmt::format("perfquery -R {} 2", switch_lid()));
  EXPECT_EQ(at_switch(2, "PortXmitWait"), 0);
}

TEST_P(Lanes, SwitchDiscardsWhatOutlivesItsTime) {
  const int64_t discarded = at_switch(2, "PortXmitDiscards");
  send(10, kBlocked);
  send(20, kBlocked);
  EXPECT_EQ(at_switch(2, "PortXmitDiscards"), discarded);

  set_port_field(2, IB_PORT_HOQ_LIFE_F, 10);

  EXPECT_TRUE(eventually([&] { return at_switch(2, "PortXmitDiscards") == discarded + 2; }));
  weigh(1);
  send(30, kBlocked);
  EXPECT_EQ(length_received(), 30U);
}

TEST_P(Lanes, ResponderWaitsForItsLane) {
  const auto packets = [] { return std::stoll(port_attribute("hca0", "hw_counters/sent_pkts")); };
  set_link_rate(10'000'000);
  const int64_t before = packets();
  LargeRead read;

  EXPECT_LT(packets() - before, 400) << "of the answer's 1024";
  weigh(1);

  read.reader.own.complete();
  EXPECT_TRUE(read.copy == read.data);
}

// rxe would give up on its references after 50 seconds, and warn.
TEST_P(Lanes, QpWithPacketsInADeadLaneCanBeDestroyed) {
  LargeRead read;

  EXPECT_EQ(ibv_destroy_qp(read.holder.qp.release()), 0);
}

}  // namespace
}  // namespace rdmalab::test
