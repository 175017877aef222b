// SPDX-License-Identifier: GPL-2.0
// Devices, clients, namespace moves and dumps, all at once.

#include <future>
#include <random>

#include "guest/matchers.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"
#include "lib/raw.h"

namespace rdmalab::test {
namespace {

constexpr int kRounds = 12;

void churn_device(const std::string& name, const Namespace& other, unsigned seed) {
  const Strings specs = {"switchdev:3", "eth", "iwarp", "roce", "ib", "eth,roce", "ib,no-kverbs"};
  std::mt19937 random(seed);
  for (int round = 0; round < kRounds; ++round) {
    const SimDevice device(specs[random() % specs.size()], name);
    if (random() % 2 == 0) device.set("port-down", 1);
    if (random() % 3 == 0) continue;
    other.take(name).check("move in");
    if (random() % 2 == 0) other.give_back(name).check("move back");
  }
}

void churn_client(KernelClient& client, unsigned seed, const std::atomic<bool>& done) {
  std::mt19937 random(seed);
  while (!done) {
    client.set_answer(random() % 4 != 0);
    client.enrol().check("register");
    std::this_thread::sleep_for(random() % 100 * 1ms);
    client.set_answer(random() % 2 == 0);
    client.withdraw().check("unregister");
  }
}

size_t keep_dumping(const std::atomic<bool>& done) {
  size_t records = 0;
  while (!done) {
    for (const nldev::Device& device : nldev::devices()) {
      if (device.name == device_name()) continue;
      // An error only says that the device has gone.
      for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq})
        records += nldev::objects(device, *kind, true).entries.size();
    }
    if (!is_stock()) read_file("/sys/kernel/debug/ib_core/clients");
  }
  return records;
}

TEST(Race, EveryAddIsRemovedOnce) {
  if (fabric() == "ib")
    GTEST_SKIP() << "devices cannot be exclusive while the fabric has its namespace";
  const auto seed = static_cast<unsigned>(std::stoul(environment("RDMALAB_SEED", "1")));
  SCOPED_TRACE(fmt::format("RDMALAB_SEED={}", seed));
  load_module("rdmasim");
  const Namespace other;
  std::array<KernelClient, 3> clients = {KernelClient("race0", Filter::kAccepts),
                                         KernelClient("race1", Filter::kAccepts),
                                         KernelClient("race0", Filter::kNone)};
  std::atomic<bool> done = false;

  auto dumps = std::async(std::launch::async, [&] { return keep_dumping(done); });
  std::vector<std::future<void>> client_threads;
  std::vector<std::future<void>> device_threads;
  for (unsigned i = 0; i < 3; ++i) {
    client_threads.push_back(
        std::async(std::launch::async, [&, i] { churn_client(clients[i], seed * 8 + i, done); }));
    device_threads.push_back(std::async(std::launch::async, [&, i] {
      churn_device(fmt::format("race{}", i), other, seed * 8 + 4 + i);
    }));
  }
  for (auto& thread : device_threads) thread.wait();
  done = true;
  for (auto& thread : device_threads) thread.get();
  for (auto& thread : client_threads) thread.get();

  EXPECT_GT(dumps.get(), 0U);
  unsigned adds = 0;
  for (const KernelClient& client : clients) {
    const lab_client_counts counts = client.counts();
    EXPECT_EQ(counts.removed, counts.added);
    EXPECT_EQ(counts.removed_with_data, counts.added);
    adds += counts.added;
  }
  EXPECT_GT(adds, 0U);
}

}  // namespace
}  // namespace rdmalab::test
