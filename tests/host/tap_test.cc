// SPDX-License-Identifier: GPL-2.0
// Reading TAP, and choosing among tests by names that are not GoogleTest's.

#include "suite/tap.h"

#include "host/tool.h"
#include "suite/executables.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;

// In pieces of three bytes.
TapReader tap_of(const std::string& output) {
  TapReader tap;
  for (size_t i = 0; i < output.size(); i += 3) tap.add_output(output.substr(i, 3));
  tap.finish();
  return tap;
}

Strings points_of(const std::string& output) {
  const TapReader tap = tap_of(output);
  Strings all;
  for (const auto& [result, offset] : tap.points()) {
    all.push_back(
        trim(fmt::format("{}|{}|{}", result.name,
                         kVerdictNames.at(static_cast<size_t>(result.verdict)), result.detail)));
  }
  return all;
}

TEST(Tap, TakesEachFormOfALine) {
  EXPECT_THAT(points_of("\xef\xbb\xbfKTAP version 1\r\n1..8\r\nok 1 - one # time=3ms\r\n# early\n"
                        "not ok 2 two\n# late\n  ok 1 - inner\nok 3 # SKIP no device\n"
                        "not ok 4 - four # TODO later\nok 5 - five # todo done\nok 6 - one\n"
                        "okay\nok - a \\# b\nok"),
              ElementsAre("one|passed|", "two|failed|# early\n# late\n  ok 1 - inner",
                          "no device|skipped|no device", "four|skipped|to do: later",
                          "five|passed|", "one 6|passed|", "a # b|passed|", "8|passed|"));
}

TEST(Tap, SkipAlwaysHasAReason) {
  EXPECT_THAT(points_of("ok 1 a # SKIP\n"), ElementsAre("a|skipped|it gives no reason"));
}

TEST(Tap, KselftestKeepsItsNameWhenItSkips) {
  EXPECT_THAT(
      points_of("ok 1 send\nok 2 # SKIP read\nok 3 # XFAIL write\n#  RUN           qp.uc ...\n"
                "#      SKIP      no UC\n#            OK  qp.uc\nok 4 # SKIP no UC\nok 5 qp.rc # "
                "SKIP no RC\n"),
      ElementsAre("send|passed|", "read|skipped|read", "write|passed|", "qp.uc|skipped|no UC",
                  "qp.rc|skipped|no RC"));
}

// "NAME VERDICT" for each result of the program "p", with "fault" for one that has a fault.
Strings rows_of(const std::string& output, const Outcome& outcome, const LogLines& log = {}) {
  Strings rows;
  for (const Result& result : results_of("p", {tap_of(output), output, outcome, log}, 77)) {
    rows.push_back(fmt::format(
        "{} {}", result.name,
        result.kernel_fault() ? "fault" : kVerdictNames.at(static_cast<size_t>(result.verdict))));
  }
  return rows;
}

TEST(Executable, SkipsByItsStatusOrByKselftestsWithAWord) {
  EXPECT_THAT(rows_of("no switch\n", {77}), ElementsAre("p skipped"));
  EXPECT_THAT(rows_of("1..0 # SKIP no device\n", {4}), ElementsAre("p skipped"));
  EXPECT_THAT(rows_of("SKIP: need root\n", {4}), ElementsAre("p skipped"));
  EXPECT_THAT(rows_of("cannot connect\n", {4}), ElementsAre("p failed"));
  EXPECT_THAT(rows_of("not ok 1 a\nok 2 b # SKIP\n", {4}),
              ElementsAre("p.a failed", "p.b skipped", "p passed"));
}

TEST(Executable, FaultGoesToTheTestDuringWhichItCame) {
  const LogLines log = {{1, std::string(protocol::kPrinted) + "7"}, {2, "WARNING", true}};

  EXPECT_THAT(rows_of("ok 1 a\nok 2 b\nok 3 c\n", kernel_fault("WARNING", {"WARNING in f"}), log),
              ElementsAre("p.a passed", "p.b fault", "p.c passed", "p passed"));
}

TEST(Tap, PlainTalkIsNone) {
  EXPECT_THAT(points_of("ok then\nnot ok at all\n1..2..3\n"), ElementsAre());
  EXPECT_EQ(tap_of("ok then\n").flaw(), "");
}

TEST(Tap, ABrokenPromiseIsAFlaw) {
  EXPECT_EQ(tap_of("ok 1\nok 2\n1..2\n").flaw(), "");
  EXPECT_EQ(tap_of("1..3\nok 1\n").flaw(), "it planned 3 tests, and ran 1");
  EXPECT_EQ(tap_of("TAP version 13\nok 1\n").flaw(), "it printed no plan");
  EXPECT_EQ(tap_of("1..1\nok 1\nBail out! no disk\n").flaw(), "Bail out! no disk");
  EXPECT_EQ(tap_of("1..0 # Skipped: no root\n").skipped(), "no root");
  std::string flood;
  for (size_t i = 0; i <= kMostTapTests; ++i) flood += "ok 1\n";
  EXPECT_THAT(tap_of(flood).flaw(), HasSubstr("limit of 10000"));
}

TEST(Filter, TakesShortNamesAndDashesInNames) {
  EXPECT_TRUE(matches_filter("srp/001", "srp/001/roce", "srp/001"));
  EXPECT_FALSE(matches_filter("srp/*-srp/001", "srp/001/roce", "srp/001"));
  EXPECT_TRUE(matches_filter("my-test*", "my-test.sh"));
  EXPECT_FALSE(matches_filter("*-my-test.sh", "my-test.sh"));
  EXPECT_FALSE(matches_filter("my-test*", "my-other.sh"));
}

}  // namespace
}  // namespace rdmalab
