// SPDX-License-Identifier: GPL-2.0
#include "guest/matchers.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"

namespace rdmalab::test {
namespace {

std::string calls(const KernelClient& client) {
  const lab_client_counts counts = client.counts();
  return fmt::format("asked {}, added {}, removed {}", counts.asked, counts.added, counts.removed);
}

TEST(ClientFilter, DeclinesADeviceThatComesLater) {
  KernelClient client("dut", Filter::kDeclines);
  ASSERT_THAT(client.enrol(), Succeeds());

  SimDevice device("roce");
  EXPECT_FALSE(client.counts().has_data);
  device.remove();

  EXPECT_EQ(calls(client), "asked 1, added 0, removed 0");
}

TEST(ClientFilter, DeclinesADeviceThatCameFirst) {
  KernelClient client(device_name(), Filter::kDeclines);

  ASSERT_THAT(client.enrol(), Succeeds());
  EXPECT_FALSE(client.counts().has_data);
  ASSERT_THAT(client.withdraw(), Succeeds());

  EXPECT_EQ(calls(client), "asked 1, added 0, removed 0");
}

TEST(ClientFilter, NullTakesEveryDevice) {
  SimDevice device("switchdev");
  KernelClient client(device.name(), Filter::kNone);

  ASSERT_THAT(client.enrol(), Succeeds());
  EXPECT_TRUE(client.counts().has_data);
  device.remove();

  EXPECT_EQ(calls(client), "asked 0, added 1, removed 1");
}

TEST(ClientFilter, RemoveFollowsAddWhenTheAnswerTurnsToNo) {
  KernelClient client(device_name(), Filter::kAccepts);
  ASSERT_THAT(client.enrol(), Succeeds());

  client.set_answer(false);
  ASSERT_THAT(client.withdraw(), Succeeds());

  EXPECT_EQ(calls(client), "asked 1, added 1, removed 1");
  EXPECT_EQ(client.counts().removed_with_data, 1U);
}

TEST(ClientFilter, NoRemoveWithoutAddWhenTheAnswerTurnsToYes) {
  KernelClient client(device_name(), Filter::kDeclines);
  ASSERT_THAT(client.enrol(), Succeeds());

  client.set_answer(true);
  ASSERT_THAT(client.withdraw(), Succeeds());

  EXPECT_EQ(calls(client), "asked 1, added 0, removed 0");
}

TEST(ClientFilter, FailedAddGetsNoRemove) {
  if (!add_can_fail()) GTEST_SKIP() << "in this kernel a client's add() cannot fail";
  KernelClient client(device_name(), Filter::kAccepts, -EIO);

  ASSERT_THAT(client.enrol(), Succeeds());
  EXPECT_FALSE(client.counts().has_data);
  ASSERT_THAT(client.withdraw(), Succeeds());

  EXPECT_EQ(calls(client), "asked 1, added 1, removed 0");
}

TEST(ClientFilter, IsAskedAgainOnEachMoveBetweenNamespaces) {
  if (fabric() == "ib")
    GTEST_SKIP() << "devices cannot be exclusive while the fabric has its namespace";
  const Namespace other;
  SimDevice device("switchdev");
  KernelClient client(device.name(), Filter::kAccepts);
  ASSERT_THAT(client.enrol(), Succeeds());

  client.set_answer(false);
  ASSERT_THAT(other.take(device.name()), Succeeds());
  EXPECT_EQ(calls(client), "asked 2, added 1, removed 1");
  EXPECT_FALSE(client.counts().has_data);

  client.set_answer(true);
  ASSERT_THAT(other.give_back(device.name()), Succeeds());
  EXPECT_EQ(calls(client), "asked 3, added 2, removed 1");
}

TEST(ModuleAbi, CoreReadsNothingBeyondAnOldClient) {
  load_module("lab_old_client");
  const Undo unload("rmmod lab_old_client");
  const SimDevice device("switchdev");

  EXPECT_EQ(read_number("/sys/module/lab_old_client/parameters/trapped"), 0);
  EXPECT_EQ(read_number("/sys/module/lab_old_client/parameters/devices"), 2);
}

TEST(ModuleAbi, DistributionsConsumersLoadOnOurCore) {
  const std::string consumers =
      "nvme_rdma nvmet_rdma ib_ipoib ib_srp ib_srpt rds_rdma smc rpcrdma ib_iser ib_isert mlx5_ib";
  if (capture({{"modinfo", "-n", "mlx5_ib"}}).status != 0)
    GTEST_SKIP() << "this kernel is built without the consumers";
  ASSERT_EQ(contains(read_file("/sys/module/ib_core/taint"), "O"), !is_stock());

  const Undo unload("rmmod " + consumers);
  run("modprobe -a " + consumers);

  for (const std::string& name : words(consumers)) {
    EXPECT_EQ(read_file("/sys/module/" + name + "/initstate"), "live\n");
    // A user's patch may have had it built again.
    const bool is_stock_copy = contains(run("modinfo -F intree " + name), "Y");
    EXPECT_NE(contains(read_file("/sys/module/" + name + "/taint"), "O"), is_stock_copy) << name;
  }
}

}  // namespace
}  // namespace rdmalab::test
