// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/cm.h"

namespace rdmalab::test {

// IB_CM_REJ_CONSUMER_DEFINED
inline constexpr int kConsumerReject = 28;

MATCHER(Succeeds, "") {
  return arg.value == 0;
}

MATCHER_P(FailsWith, error, "fails with " + Errno{error}.name()) {
  return arg.value == error;
}

// The lab runs a test whose name ends in a fabric in a guest of that fabric.
class OnFabric : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    ASSERT_EQ(fabric(), GetParam()) << "this is another fabric's test";
    CmId::awaits_close = true;
  }
};

#define RUN_ON_FABRICS(suite, ...)                                \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), \
                           [](const auto& each) { return std::string(each.param); })

}  // namespace rdmalab::test
