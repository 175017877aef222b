// SPDX-License-Identifier: GPL-2.0
// The modelled mlx5 adapters, under the stock driver.

#include "lib/mlx5.h"

#include <nlohmann/json.hpp>

#include "guest/matchers.h"
#include "lib/infiniband.h"

namespace rdmalab::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

using Mlx5 = OnFabric;
RUN_ON_FABRICS(Mlx5, "mlx5");

json objects_of(const std::string& arguments) {
  return json::parse(run("rdmalab res --json --dev mlx5_0 " + arguments))["objects"];
}

std::string log_of(const std::function<void()>& work) {
  const size_t earlier = run("dmesg").size();
  work();
  return run("dmesg").substr(earlier);
}

TEST_P(Mlx5, ServiceLevelReachesItsLane) {
  const auto server = far_listener();
  CmId client;
  if (!is_stock()) {
    ASSERT_THAT(client.set_service_level(5), Succeeds());
  }

  cross(client, *connect(client, *server), is_stock() ? 0 : 5);
}

TEST_P(Mlx5, ResDecodesWhatVerbsSay) {
  const auto server = far_listener();
  CmId client;
  const auto passive = connect(client, *server);
  ASSERT_EQ(transfer(client, *passive, "one"), "one");
  client.resources().post_receive(client.qp());
  const ibv_qp_attr attributes = query_qp(client.qp());
  const ibv_mr* mr = client.resources().mr();

  const json qp = objects_of(fmt::format("qp --id {}", client.qp()->qp_num)).at(0);

  const json wanted = {{"driver", "mlx5"},
                       {"type", "RC"},
                       {"state", "RTS"},
                       {"port", 1},
                       {"dest_qpn", passive->qp()->qp_num},
                       {"dlid", attributes.ah_attr.dlid},
                       {"mtu", 128 << attributes.path_mtu},
                       {"timeout", attributes.timeout},
                       {"retry_cnt", attributes.retry_cnt},
                       {"retry_left", attributes.retry_cnt},
                       {"req_psn", attributes.sq_psn},
                       {"comp_psn", attributes.sq_psn},
                       {"resp_psn", attributes.rq_psn},
                       {"sq_count", 0},
                       {"rq_count", 1},
                       {"pid", getpid()},
                       {"reason", nullptr}};
  for (const auto& field : wanted.items()) EXPECT_EQ(qp[field.key()], field.value()) << field.key();
  EXPECT_TRUE(std::ranges::any_of(objects_of("cq"), [&](const json& cq) {
    return cq["hw_cqn"] == qp["hw_send_cqn"] && cq["capacity"] == client.resources().cq()->cqe &&
           cq["producer"] == 1 && cq["count"] == 0;
  }));
  EXPECT_TRUE(std::ranges::any_of(objects_of("mr"), [&](const json& one) {
    return one["rkey"] == mr->rkey && one["length"] == mr->length && one["valid"] == true &&
           one["iova"] == reinterpret_cast<uintptr_t>(mr->addr) && one["hw_pdn"] == qp["hw_pdn"];
  }));
}

TEST_P(Mlx5, PlannedCommandFailsOnce) {
  const Verb<ibv_context> context = open_device();
  const auto gets_pd = [&] { return Verb<ibv_pd>(ibv_alloc_pd(context.get())) != nullptr; };
  for (const char* text : {"mlx5_0 ALLOC_NOTHING", "mlx5_0 ALLOC_PD soon"})
    EXPECT_THAT(try_write(kModelControl / "fail", text), FailsWith(EINVAL));
  EXPECT_THAT(try_write(kModelControl / "fail", "mlx5_9 ALLOC_PD"), FailsWith(ENODEV));

  ASSERT_THAT(try_write(kModelControl / "fail", "mlx5_0 ALLOC_PD 1"), Succeeds());

  EXPECT_TRUE(gets_pd());
  EXPECT_FALSE(gets_pd());
  EXPECT_TRUE(gets_pd());
}

TEST_P(Mlx5, FailedProbeLeavesNothingAndTheNextWorks) {
  ASSERT_THAT(try_write(kModelControl / "fail", "mlx5_2 CREATE_QP"), Succeeds());
  const std::string log = log_of([] {
    const EthernetAdapter adapter;
    EXPECT_THAT(read_file(kModelControl / "objects"), HasSubstr("mlx5_2 CREATE_EQ"));
    const Verb<ibv_context> context =
        EthernetAdapter::is_registered() ? open_device(EthernetAdapter::kName) : nullptr;
    // Newer drivers make that QP for the first region.
    if (context) {
      EXPECT_ANY_THROW(Resources{context.get()});
    }
  });

  EXPECT_THAT(log, HasSubstr("CREATE_QP fails on mlx5_2"));
  EXPECT_THAT(read_file(kModelControl / "objects"), testing::Not(HasSubstr("mlx5_2")));
  const EthernetAdapter adapter;
  const Verb<ibv_context> context = open_device(EthernetAdapter::kName);
  EXPECT_NO_THROW(Resources{context.get()});
}

}  // namespace
}  // namespace rdmalab::test
