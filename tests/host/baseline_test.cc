// SPDX-License-Identifier: GPL-2.0
// What counts as worse, and as better, than an earlier report.

#include "experiment/baseline.h"

#include "host/tool.h"
#include "report/results.h"

namespace rdmalab {
namespace {

using Baseline = WithFolder;

// 'p' passed, 's' skipped, 'e' error, 'f' failed, and 'k' a kernel fault.
Result result_like(char kind, const std::string& kernel = "6.1", const std::string& name = "A.B") {
  const std::map<char, Verdict> verdicts = {{'p', Verdict::kPassed},
                                            {'s', Verdict::kSkipped},
                                            {'e', Verdict::kError},
                                            {'f', Verdict::kFailed},
                                            {'k', Verdict::kFailed}};
  return {.name = name,
          .verdict = verdicts.at(kind),
          .outcome = kernel_fault(kind == 'k' ? "BUG" : ""),
          .kernel = kernel};
}

TEST_F(Baseline, JudgesEachPairOfVerdicts) {
  Strings worse, better;
  for (const char then : std::string("psefk")) {
    const Results earlier = read_baseline(write("old.json", json_report({result_like(then)})));
    for (const char now : std::string("psefk")) {
      const Changes changes = compare_with_baseline(earlier, {result_like(now)});
      if (!changes.worse.empty()) worse.push_back({then, now});
      if (!changes.better.empty()) better.push_back({then, now});
    }
  }

  EXPECT_EQ(join(worse, " "), "ps pf pk sf sk ef ek fk");
  EXPECT_EQ(join(better, " "), "sp ep fp kp kf");
}

TEST_F(Baseline, GoesByKernelUnlessItHasOnlyOne) {
  const Results one = {result_like('f'), result_like('p', "6.1", "A.Gone")};
  const Results two = {result_like('f'), result_like('p', "6.12")};

  const Changes changes = compare_with_baseline(one, {result_like('f', "6.12")});

  EXPECT_EQ(changes_report(changes), "Against the baseline: 0 worse, 0 better, 1 not run\n");
  EXPECT_THAT(changes_report(compare_with_baseline(two, {result_like('f', "6.12")})),
              HasSubstr("WORSE on 6.12: A.B (passed, now failed)"));
  EXPECT_THAT(changes_report(compare_with_baseline(one, {result_like('f', "6.1", "A.New")})),
              HasSubstr("WORSE on 6.1: A.New (new, now failed)"));
}

TEST_F(Baseline, ReadsTheFirstReleasesReportAndNamesWhatIsNone) {
  const std::string first =
      R"({"format": 1, "passed": 0, "failed": 1, "skipped": 0, "tests": [{"name": "A.B",)"
      R"( "kernel": "6.1", "verdict": "failed", "detail": "", "kernel_fault": true, "seconds": 1}]})";
  const auto refusal = [&](const std::string& text) {
    return error_of([&] { read_baseline(write("bad.json", text)); });
  };

  EXPECT_TRUE(
      read_baseline(write("old.json", "\xef\xbb\xbf" + first + "\r\n")).at(0).kernel_fault());
  EXPECT_THAT(refusal(""), HasSubstr("it is empty"));
  EXPECT_THAT(refusal("rdmalab: building\n" + first), HasSubstr("it is not JSON"));
  EXPECT_THAT(refusal(R"({"format": 1, "rows": []})"),
              HasSubstr("not a report of \"test --json\""));
  EXPECT_THAT(refusal(R"({"format": 2})"), HasSubstr("its format is 2"));
}

}  // namespace
}  // namespace rdmalab
