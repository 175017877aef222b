// SPDX-License-Identifier: GPL-2.0
// A workload must not pass because its child process failed in silence.

#include <csignal>

#include "guest/matchers.h"

namespace rdmalab::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Child, ThatThrowsOrDiesFailsItsParent) {
  const auto running = [](std::string (*work)()) { return [=] { in_child(work); }; };

  EXPECT_EQ(in_child([] { return "done"; }), "done");
  EXPECT_THAT(running([]() -> std::string { throw Error("no luck"); }),
              ThrowsMessage<Error>(HasSubstr("no luck")));
  EXPECT_THAT(running([]() -> std::string { _exit(3); }),
              ThrowsMessage<Error>(HasSubstr("status 3")));
  EXPECT_THAT(running([] { return std::to_string(raise(SIGKILL)); }),
              ThrowsMessage<Error>(HasSubstr("signal 9")));
}

}  // namespace
}  // namespace rdmalab::test
