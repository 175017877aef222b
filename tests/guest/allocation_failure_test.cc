// SPDX-License-Identifier: GPL-2.0
// Fails each allocation of an operation in turn. The lab's leak scan finds what is left behind.

#include <fcntl.h>
#include <sys/ioctl.h>

#include "guest/matchers.h"
#include "lib/cm.h"
#include "lib/devices.h"
#include "lib/kernel_consumer.h"
#include "lib/raw.h"

namespace rdmalab::test {
namespace {

using testing::AnyOf;

constexpr const char* kFailslab = "/sys/kernel/debug/failslab";

class AllocationFailure : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(kFailslab)) GTEST_SKIP() << "this kernel has no failslab; use -k 6.12-debug";
    write_file(fs::path(kFailslab) / "verbose", "0");
    write_file(fs::path(kFailslab) / "ignore-gfp-wait", "N");
    // Otherwise every second failure would go to kmemleak's record of an allocation.
    for (const auto& cache : fs::directory_iterator("/sys/kernel/slab")) {
      if (!cache.is_symlink() && !contains(cache.path().native(), "kmemleak"))
        try_write(cache.path() / "failslab", "1");
    }
    write_file(fs::path(kFailslab) / "cache-filter", "Y");
    load_module("rdmasim");
  }

  // Calls `check` with the result of each attempt in which an allocation failed. Returns how many
  // did.
  static int fail_each(const std::function<Errno()>& attempt,
                       const std::function<void(Errno)>& check) {
    const Fd countdown = open_file("/proc/thread-self/fail-nth", O_RDWR);
    for (int nth = 1;; ++nth) {
      write_all(countdown.get(), std::to_string(nth), "fail-nth");
      const Errno result = attempt();
      std::array<char, 16> left{};
      checked(pread(countdown.get(), left.data(), left.size() - 1, 0), "fail-nth");
      write_all(countdown.get(), "0", "fail-nth");

      SCOPED_TRACE(fmt::format("allocation {}", nth));
      check(result);
      if (left[0] != '0' || HasFailure()) {
        EXPECT_THAT(result, Succeeds());
        RecordProperty("allocations", nth - 1);
        return nth - 1;
      }
    }
  }

  static int fail_each_of_adding(const std::string& spec) {
    const std::string text = spec + ",name=dut";
    const Fd file = open_file(kNewSimDevice, O_WRONLY);
    return fail_each(
        [&] {
          return Errno::of(static_cast<int>(pwrite(file.get(), text.data(), text.size(), 0)));
        },
        [](Errno result) {
          // The core goes on without a client whose add() fails.
          EXPECT_EQ(fs::exists("/sys/class/infiniband/dut"), result.value == 0) << result;
          EXPECT_THAT(try_write(kDeleteSimDevice, "dut"),
                      FailsWith(result.value == 0 ? 0 : ENODEV));
        });
  }

  static void fail_each_of_dumping(const nldev::Device& device, const nldev::Kind& kind,
                                   std::optional<uint32_t> id = {}) {
    const auto clean = AnyOf(Succeeds(), FailsWith(ENOMEM), FailsWith(ENOBUFS), FailsWith(ENFILE));
    const int failed =
        fail_each([&] { return Errno{nldev::objects(device, kind, true, id).error}; },
                  [&](Errno result) { EXPECT_THAT(result, clean); });
    EXPECT_GT(failed, 3);
  }
};

TEST_F(AllocationFailure, AddingASwitchdevDevice) {
  EXPECT_GT(fail_each_of_adding("switchdev"), 20);
}

TEST_F(AllocationFailure, AddingAnInfinibandDevice) {
  EXPECT_GT(fail_each_of_adding("ib"), 200);
}

TEST_F(AllocationFailure, AddingAClient) {
  const SimDevice device("roce");
  KernelClient client(device.name(), Filter::kAccepts);

  const int failed = fail_each([&] { return client.enrol(); },
                               [&](Errno result) {
                                 EXPECT_THAT(result, AnyOf(Succeeds(), FailsWith(ENOMEM)));
                                 client.withdraw();
                                 EXPECT_EQ(client.counts().added, client.counts().removed);
                               });

  EXPECT_GT(failed, 0);
}

TEST_F(AllocationFailure, DumpingRaw) {
  const SoftDevice iwarp("siw", 71);
  for (const std::string& name : {device_name(), iwarp.name}) {
    const auto context = open_device(name);
    const Resources resources(context.get());
    const auto qp = resources.new_qp();
    const nldev::Device device = nldev::device(name);
    for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kMr})
      fail_each_of_dumping(device, *kind);
    fail_each_of_dumping(device, nldev::kCq,
                         record_in<rdma_raw_hdr>(dump(nldev::kCq, true, name).entries.at(0)).id);
  }
}

}  // namespace
}  // namespace rdmalab::test
