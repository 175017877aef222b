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

void shout() {
  for (int i = 0; i < 1500; ++i) puts(std::string(1000, 'x').c_str());
}

TEST(Loud, Passes) {
  shout();
}

TEST(Loud, Skips) {
  shout();
  GTEST_SKIP() << "a planted reason";
}

TEST(Loud, Fails) {
  shout();
  ADD_FAILURE() << "in the middle";
  shout();
}

// These tell a guest with a patch that marks rxe from one without.
bool is_mended() {
  return system("modinfo rdma_rxe | grep -q ^mended") == 0;
}

TEST(Patch, Mends) {
  EXPECT_TRUE(is_mended());
}

TEST(Patch, LetsItStart) {
  if (!is_mended()) exit(1);
}

TEST(Afterwards, Warns) {
  plant("exit-warn");
}

}  // namespace
