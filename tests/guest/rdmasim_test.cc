// SPDX-License-Identifier: GPL-2.0
#include <list>

#include "guest/matchers.h"
#include "lib/devices.h"
#include "lib/raw.h"

namespace rdmalab::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Rdmasim, EachPortHasItsOwnProtocol) {
  const SimDevice device("switchdev,eth,iwarp,roce,ib");

  EXPECT_EQ(device.port_attribute(4, "link_layer"), "Ethernet");
  EXPECT_EQ(device.port_attribute(5, "link_layer"), "InfiniBand");
  // The MAD layer has a CQ for each of the last two, and the CM has marked them.
  EXPECT_THAT(dump(nldev::kCq, false, device.name()).entries, SizeIs(2));
  EXPECT_EQ(device.port_attribute(3, "cap_mask"), "0x00000000");
  EXPECT_EQ(device.port_attribute(4, "cap_mask"), "0x00010000");
  EXPECT_EQ(device.port_attribute(5, "sm_lid"), "0x1");
}

TEST(Rdmasim, TakesTheMostPortsAndNoMore) {
  const SimDevice device(fmt::format("switchdev:{}", most_ports()));

  EXPECT_EQ(device.port_attribute(most_ports(), "state"), "4: ACTIVE");
  EXPECT_THAT(try_write(kNewSimDevice, fmt::format("switchdev:{}", most_ports() + 1)),
              FailsWith(EINVAL));
}

TEST(Rdmasim, TakesTheMostDevicesAndNoMore) {
  std::list<SimDevice> devices;
  while (devices.size() < 32)
    devices.emplace_back("switchdev", fmt::format("many{}", devices.size()));

  EXPECT_THAT(try_write(kNewSimDevice, "switchdev"), FailsWith(ENOSPC));
}

TEST(Rdmasim, RefusesWithAReason) {
  const SimDevice device("eth");

  EXPECT_THAT(try_write(kNewSimDevice, "switchdev:255,roce"), FailsWith(EINVAL));
  EXPECT_THAT(run("dmesg"), HasSubstr("cannot have a number above 255"));
  EXPECT_THAT(try_write(kNewSimDevice, "eth,name=dut"), FailsWith(EEXIST));
  EXPECT_THAT(try_write(kDeleteSimDevice, device_name()), FailsWith(ENODEV));
}

TEST(Rdmasim, FailedCreationUnwindsTheMadLayer) {
  ASSERT_THAT(dump(nldev::kCq, false, SimDevice("roce:2,fail-qp=3").name()).entries, SizeIs(2));

  for (const char* fault : {"fail-qp=2", "fail-cq=2", "fail-pd=2"}) {
    const SimDevice device(std::string("roce:2,") + fault);
    for (const nldev::Kind* kind : {&nldev::kQp, &nldev::kCq, &nldev::kPd}) {
      EXPECT_THAT(dump(*kind, false, device.name()).entries, IsEmpty())
          << fault << " left a " << kind->name;
    }
  }
}

TEST(Rdmasim, PortGoesDownAndUp) {
  const SimDevice device("ib:2");

  device.set("port-down", 2);
  EXPECT_EQ(device.port_attribute(1, "state"), "4: ACTIVE");
  EXPECT_EQ(device.port_attribute(2, "state"), "1: DOWN");

  device.set("port-up", 2);
  EXPECT_EQ(device.port_attribute(2, "state"), "4: ACTIVE");
  EXPECT_THAT(try_write(device.knob("port-down"), "3"), FailsWith(EINVAL));
}

TEST(Rdmasim, UnloadingRemovesItsDevices) {
  load_module("rdmasim");
  ASSERT_THAT(try_write(kNewSimDevice, "ib,name=left\n"), Succeeds());

  run("rmmod rdmasim");

  EXPECT_FALSE(fs::exists("/sys/class/infiniband/left"));
}

TEST(RawFill, ErrorEndsTheDump) {
  const SimDevice device("roce:2");
  device.set("raw-errno", EIO);

  EXPECT_THAT(Errno{dump(nldev::kCq, true, device.name()).error}, FailsWith(EIO));
}

TEST(RawFill, EagainSkipsTheObject) {
  const SimDevice device("roce:2");
  ASSERT_THAT(dump(nldev::kCq, true, device.name()).entries, SizeIs(2));
  device.set("raw-errno", EAGAIN);

  const nldev::Reply reply = dump(nldev::kCq, true, device.name());

  EXPECT_THAT(Errno{reply.error}, Succeeds());
  EXPECT_THAT(reply.entries, IsEmpty());
}

TEST(RawFill, RecordTooLargeForTheFirstMessageComesInTheNext) {
  const SimDevice device("roce:3");
  device.set("raw-size", 20'000);

  const nldev::Reply reply = dump(nldev::kCq, true, device.name());

  EXPECT_THAT(Errno{reply.error}, Succeeds());
  EXPECT_THAT(reply.entries, SizeIs(3));
}

TEST(RawFill, RecordTooLargeForAnyMessageEndsTheDump) {
  if (is_stock()) GTEST_SKIP() << "the stock core would retry for ever";
  const SimDevice device("roce");
  device.set("raw-size", 60'000);

  int messages = 0;
  const nldev::Reply reply =
      nldev::objects(nldev::device(device.name()), nldev::kCq, true, {}, [&] {
        if (++messages > 100) throw Error("the dump does not end");
      });

  EXPECT_THAT(Errno{reply.error}, FailsWith(EMSGSIZE));
}

}  // namespace
}  // namespace rdmalab::test
