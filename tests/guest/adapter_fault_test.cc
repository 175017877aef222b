// SPDX-License-Identifier: GPL-2.0
// Adapters of the fabric that fail, go away and come back.

#include <poll.h>

#include <nlohmann/json.hpp>

#include "guest/matchers.h"
#include "lib/devices.h"
#include "lib/infiniband.h"
#include "live/nldev.h"

namespace rdmalab::test {
namespace {

class AdapterFault : public OnFabric {
 protected:
  // Passes over the other events of the far end's context.
  bool arrives(ibv_event_type type) const {
    ibv_context* context = passive->get()->verbs;
    ibv_async_event event{};
    while (becomes_readable(context->async_fd) && ibv_get_async_event(context, &event) == 0) {
      ibv_ack_async_event(&event);
      if (event.event_type == type) return true;
    }
    return false;
  }

  void expect_flush() const {
    ibv_wc completion{};
    ASSERT_TRUE(
        eventually([&] { return ibv_poll_cq(passive->resources().cq(), 1, &completion) == 1; }));
    EXPECT_EQ(completion.status, IBV_WC_WR_FLUSH_ERR);
  }

  // Its interface is a new one, without the lab's namespace and addresses.
  static void replug() {
    ASSERT_THAT(disturb_adapter("replug", "hca1"), Succeeds());
    const std::string netns = from_lab("RDMALAB_NETNS2"), ip = "ip -n " + netns;
    run("ip link set ib1 netns " + netns);
    run(fmt::format("{} address add {}/24 dev ib1", ip, from_lab("RDMALAB_ADDR2")));
    run(fmt::format("{} address add {}/64 dev ib1 nodad", ip, from_lab("RDMALAB_ADDR2_6")));
    run(ip + " link set ib1 up");
    run("ip neighbour flush dev ib0");
    wait_for_fabric();
    // In another process, since librdmacm never forgets a device that it has open.
    EXPECT_EQ(capture({{"sh", "-c",
                        "ip netns exec $RDMALAB_NETNS2 rping -s -C 3 & "
                        "until rping -c -a $RDMALAB_ADDR2 -C 3 -V; do sleep 0.1; done; wait $!"}})
                  .status,
              0);
  }

  std::unique_ptr<Listener> server = far_listener();
  CmId client;
  std::unique_ptr<CmId> passive = connect(client, *server);
};
RUN_ON_FABRICS(AdapterFault, "ib");

using QueueFault = AdapterFault;
RUN_ON_FABRICS(QueueFault, "ib", "mlx5");

TEST_P(AdapterFault, PortEventsReachAProgramAndSpareItsConnection) {
  for (const auto& [name, type] : {std::pair("lid-change", IBV_EVENT_LID_CHANGE),
                                   {"pkey-change", IBV_EVENT_PKEY_CHANGE},
                                   {"sm-change", IBV_EVENT_SM_CHANGE},
                                   {"client-reregister", IBV_EVENT_CLIENT_REREGISTER}}) {
    ASSERT_THAT(disturb_adapter("event", fmt::format("hca1 {}", name)), Succeeds());

    EXPECT_TRUE(arrives(type)) << name;
  }
  wait_for_fabric();
  cross(client, *passive, 0);
}

// On InfiniBand, the core tells no client of that event.
TEST_P(AdapterFault, GidChangeMakesTheCoreReadTheTable) {
  const Kprobe reads("rdmasim_ib:simib_query_gid");

  ASSERT_THAT(disturb_adapter("event", "hca1 gid-change"), Succeeds());

  EXPECT_TRUE(eventually([&] { return reads.hits() > 0; }));
}

TEST_P(QueueFault, FatalQpIsFlushed) {
  passive->resources().post_receive(passive->qp());

  ASSERT_THAT(disturb_adapter("event", fmt::format("hca1 qp-fatal {}", passive->qp()->qp_num)),
              Succeeds());

  EXPECT_TRUE(arrives(IBV_EVENT_QP_FATAL));
  expect_flush();
  EXPECT_EQ(query_qp(client.qp()).qp_state, IBV_QPS_RTS);
}

uint64_t number_of_cq(const ibv_qp& qp) {
  if (fabric() == "mlx5") {
    const std::string listed =
        run(fmt::format("rdmalab res qp --json --dev mlx5_1 --id {}", qp.qp_num));
    return nlohmann::json::parse(listed)["objects"].at(0)["hw_send_cqn"];
  }
  uint64_t cq = 0;
  for (const nldev::Attributes& entry :
       nldev::objects(nldev::device("hca1"), nldev::kCq, false).entries) {
    if (entry.contains(RDMA_NLDEV_ATTR_RES_PID)) cq = entry.number(RDMA_NLDEV_ATTR_RES_CQN);
  }
  return cq;
}

TEST_P(QueueFault, CqErrorFailsItsQps) {
  const uint64_t cq = number_of_cq(*passive->qp());

  ASSERT_THAT(disturb_adapter("event", fmt::format("hca1 cq-error {}", cq)), Succeeds());

  EXPECT_TRUE(arrives(IBV_EVENT_CQ_ERR));
  EXPECT_TRUE(arrives(IBV_EVENT_QP_FATAL));
  EXPECT_EQ(query_qp(passive->qp()).qp_state, IBV_QPS_ERR);
}

TEST_P(AdapterFault, FatalDeviceStaysDownUntilItIsReplugged) {
  passive->resources().post_receive(passive->qp());

  ASSERT_THAT(disturb_adapter("event", "hca1 device-fatal"), Succeeds());

  EXPECT_TRUE(arrives(IBV_EVENT_DEVICE_FATAL));
  expect_flush();
  set_link("hca1", false);
  set_link("hca1", true);
  EXPECT_EQ(port_attribute("hca1", "state"), "1: DOWN");
  ASSERT_THAT(disturb_adapter("unplug", "hca1"), Succeeds());
  replug();
}

TEST_P(AdapterFault, UnplugDoesNotWaitForAProgram) {
  client.resources().post_send(client.qp(), 100);

  ASSERT_THAT(disturb_adapter("unplug", "hca1"), Succeeds());

  EXPECT_FALSE(fs::exists("/sys/class/infiniband/hca1"));
  EXPECT_EQ(passive->next_event().type, RDMA_CM_EVENT_DEVICE_REMOVAL);
  EXPECT_THAT(disturb_adapter("unplug", "hca1"), FailsWith(ENODEV));
  EXPECT_THAT(disturb_adapter("event", "hca1 lid-change"), FailsWith(ENODEV));
  replug();
}

TEST_P(AdapterFault, BadRequestChangesNothing) {
  for (const char* text :
       {"hca1", "hca1 fatal", "hca1 qp-fatal", "hca1 qp-fatal x", "hca1 lid-change 1"})
    EXPECT_THAT(disturb_adapter("event", text), FailsWith(EINVAL)) << text;
  EXPECT_THAT(disturb_adapter("event", "hca1 qp-fatal 99999"), FailsWith(ENOENT));
  EXPECT_THAT(disturb_adapter("unplug", "sw0"), FailsWith(ENODEV));
  EXPECT_THAT(disturb_adapter("replug", "hca1"), FailsWith(EEXIST));

  cross(client, *passive, 0);
}

}  // namespace
}  // namespace rdmalab::test
