// SPDX-License-Identifier: GPL-2.0
// Which priority rxe finds in an egress map. tests/host/wire_test.cc has whole conversations.

#include "guest/matchers.h"
#include "lib/vlan.h"

namespace rdmalab::test {
namespace {

using VlanPriority = OnFabric;
RUN_ON_FABRICS(VlanPriority, "roce");

int priority_of(DeadEndVlan& vlan, std::optional<unsigned> sl) {
  CmId id;
  if (sl) id.set_service_level(*sl).check("set the SL");
  return vlan.priority_of(id);
}

TEST_P(VlanPriority, IsTheLowThreeBitsOfEachSl) {
  DeadEndVlan vlan("0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7");

  for (unsigned sl = 0; sl < 16; ++sl) EXPECT_EQ(priority_of(vlan, sl), static_cast<int>(sl & 7));
}

TEST_P(VlanPriority, IsFoundWhereverTheMapHasIt) {
  DeadEndVlan vlan("0:2 3:5 12:3 65539:6");

  for (const unsigned sl : {8U, 2U, 3U, 5U, 6U})
    EXPECT_EQ(priority_of(vlan, sl), static_cast<int>(sl & 7));
}

TEST_P(VlanPriority, IsAsOnStockWithoutAnSlOrWhereTheMapLacksIt) {
  DeadEndVlan vlan("0:2 3:3");

  EXPECT_EQ(priority_of(vlan, std::nullopt), 2);
  EXPECT_EQ(priority_of(vlan, 4), 2);
}

TEST_P(VlanPriority, IsAsOnStockWithSlZeroEvenIfThatWasSet) {
  DeadEndVlan vlan("0:3");

  EXPECT_EQ(priority_of(vlan, 0), 3);
}

}  // namespace
}  // namespace rdmalab::test
