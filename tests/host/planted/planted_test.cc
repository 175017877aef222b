// SPDX-License-Identifier: GPL-2.0
// Tests that go wrong on purpose, for the lab's tests of "rdmalab test".

#include <gtest/gtest.h>

#include <cstdlib>

namespace {

void plant(const std::string& fault) {
  ASSERT_NE(getenv("RDMALAB_DEV"), nullptr) << "only in a guest";
  ASSERT_EQ(system(("modprobe lab_fault fault=" + fault).c_str()), 0);
}

TEST(Planted, Warns) {
  plant("warn");
}

TEST(Planted, Panics) {
  plant("panic");
}

TEST(Planted, Hangs) {
  plant("hang");
}

TEST(Planted, Aborts) {
  abort();
}

TEST(Planted, Fails) {
  FAIL() << "a <planted> & \x01 failure";
}

TEST(Planted, Skips) {
  GTEST_SKIP() << "a planted reason";
}

TEST(Planted, DISABLED_NeverRuns) {
  FAIL();
}

TEST(Planted, Passes) {
  EXPECT_STREQ(getenv("RDMALAB_DEV"), "rxe0");
}

}  // namespace
