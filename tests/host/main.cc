// SPDX-License-Identifier: GPL-2.0
#include <gmock/gmock.h>

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  const testing::UnitTest& all = *testing::UnitTest::GetInstance();
  if (!GTEST_FLAG_GET(list_tests)) {
    printf("%d passed, %d failed, %d skipped\n", all.successful_test_count(),
           all.failed_test_count(), all.skipped_test_count());
  }
  return status;
}
