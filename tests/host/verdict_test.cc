// SPDX-License-Identifier: GPL-2.0
// The commands that judge: test, verify and prove.

#include <nlohmann/json.hpp>

#include "host/tool.h"
#include "series/series.h"
#include "suite/suite.h"

namespace rdmalab {
namespace {

using LabVerdict = WithFolder;
using nlohmann::json;

fs::path planted() {
  return tool().parent_path() / "planted-tests";
}

std::map<std::string, json> by_name(const Output& output) {
  std::map<std::string, json> tests;
  const json report = json::parse(output.out);
  for (const json& test : report["tests"]) tests[test["name"]] = test;
  return tests;
}

using SlowVerdict = LabVerdict;

TEST_F(SlowVerdict, EachPlantedTestFailsAlone) {
  const Output output = lab({"test", "--program", planted(), "--filter", "Planted.*", "--timeout",
                             "8", "--json", "--junit", folder / "junit.xml"});

  ASSERT_THAT(output, FailsSaying(kExitKernelFault, "1 passed, 5 failed, 1 skipped"));
  auto tests = by_name(output);
  const std::map<std::string, std::string> details = {
      {"Warns", "lab_fault_init"}, {"Panics", "a planted panic"}, {"Hangs", "timed out"},
      {"Aborts", "status 134"},    {"Fails", "a <planted>"},      {"Skips", "a planted reason"}};
  for (const auto& [name, detail] : details)
    EXPECT_THAT(tests["Planted." + name]["detail"].get<std::string>(), HasSubstr(detail));
  EXPECT_EQ(tests["Planted.Passes"]["verdict"], "passed");
  EXPECT_EQ(tests["Planted.Warns"]["fault_title"], "WARNING in lab_fault_init");
  const std::string junit = read_file(folder / "junit.xml");
  EXPECT_THAT(junit, HasSubstr(R"(<testsuite name="6.1" tests="7" failures="5" skipped="1">)"));
  EXPECT_THAT(junit, HasSubstr("a &lt;planted&gt; &amp; ? failure"));
}

TEST_F(LabVerdict, ListLeavesOutDisabledTestsAndTapIsPrinted) {
  const Strings names = lines(lab({"test", "--program", planted(), "--list"}).out);

  EXPECT_THAT(names, testing::Contains("Planted.Passes"));
  EXPECT_THAT(names, testing::Each(Not(HasSubstr("DISABLED"))));
  EXPECT_THAT(lab({"test", "--program", planted(), "--filter", "Planted.Passes", "--tap"}),
              Prints("TAP version 13\n1..1\nok 1 - 6.1 Planted.Passes\n"));
}

TEST_F(LabVerdict, LoudTestsKeepTheirVerdictsAndReasons) {
  auto tests = by_name(lab({"test", "--program", planted(), "--filter", "Loud.*", "--json"}));

  EXPECT_EQ(tests["Loud.Passes"]["verdict"], "passed");
  EXPECT_EQ(tests["Loud.Skips"]["detail"], "a planted reason");
  EXPECT_TRUE(contains(tests["Loud.Fails"]["detail"].get<std::string>(), "in the middle"));
}

TEST_F(LabVerdict, FaultAtTeardownFailsTheRunAndWinsOverALostReport) {
  const Strings test = {"test", "--program", planted(), "--filter", "Afterwards.*"};
  const auto with = [&](const Strings& more) {
    Strings all = test;
    append(all, more);
    return lab(all);
  };

  const Output output = with({"--log", "/dev/full"});

  EXPECT_THAT(output, FailsSaying(kExitKernelFault, "No space left"));
  EXPECT_THAT(output.out, HasSubstr("Afterwards.Warns  passed\nTeardown.any      FAILED\n"));
  EXPECT_THAT(with({"--no-teardown"}), ExitsWith(0));
}

TEST_F(SlowVerdict, ReportsWhatRanAndTheRestAsErrors) {
  const fs::path junit = folder / "junit.xml";
  // It loads on 6.1 alone.
  const fs::path mine = module_with("if (!strstr(UTS_RELEASE, \"6.1.\")) return -EIO");
  write("mine/mine.c", "#include <generated/utsrelease.h>\n" + read_file(mine / "mine.c"));

  const Output output = lab({"test", "--program", planted(), "--filter", "Planted.Passes", "-k",
                             "6.1", "-k", "6.12", "--module", mine, "--junit", junit, "--json"});

  ASSERT_THAT(output, FailsSaying(kExitLabError, "mine: Input/output error"));
  const json report = json::parse(output.out);
  EXPECT_EQ(
      json({report["passed"], report["failed"], report["errors"], report["tests"][1]["verdict"]}),
      json({1, 1, 1, "error"}));
  EXPECT_THAT(read_file(junit),
              testing::ContainsRegex("name=\"6.12\".* errors=\"1\".*<error message"));
}

TEST_F(LabVerdict, EarlierReportDoesNotOutliveARunThatCannotBegin) {
  const fs::path junit = write("junit.xml", "all green");

  EXPECT_THAT(lab({"test", "-k", "nowhere", "--junit", junit}), ExitsWith(kExitLabError));

  EXPECT_THAT(read_file(junit), testing::ContainsRegex("<error message=[^>]*nowhere"));
}

TEST_F(LabVerdict, KunitIsSkippedWithItsReason) {
  const Output output = lab({"test", "--filter", "KUnit.reject_data.iwarp"});

  EXPECT_THAT(output.out, HasSubstr("1 skipped on 6.1: this kernel has no KUnit"));
  EXPECT_THAT(output, FailsSaying(kExitLabError, "nothing was tested"));
}

TEST_F(SlowVerdict, StockFailsTheTestsOfWhatItLacks) {
  const Strings lacking = {"ClientFilter.Declines*", "IbCm.Skips*", "ServiceLevel.*", "RawDump.*",
                           "RejectDataOnIwarp.Arrives*"};

  const Output output =
      lab({"test", "--stock", "--json", "--filter", join(lacking, ":") + ":RejectData.*"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const auto tests = by_name(output);
  EXPECT_GT(tests.size(), 25U);
  for (const auto& [name, test] : tests)
    EXPECT_EQ(test["verdict"], name.starts_with("RejectData.") ? "passed" : "failed") << name;
}

void expect_verified(const std::string& kernel) {
  const Output output = lab({"verify", "-k", kernel});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("2 IB CM skip +switchdev +add\\(\\) ran +skipped +ok"));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("5 reject data +siw +NULL +\"busy\", 4 bytes +ok"));
  EXPECT_THAT(output.out,
              testing::ContainsRegex(
                  "3 service level +InfiniBand +option: ENOSYS +SA asked 5, QPs have 5 and 5 +ok"));
  EXPECT_THAT(output.out, testing::ContainsRegex(
                              "rxe, kernel +no such function +asked 5, QPs have 5 and 5 +ok"));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("rxe, VLAN frames .* SL 5 is priority 5, SL 0 as stock +ok"));
  EXPECT_THAT(output.out, testing::ContainsRegex("siw +option: ENOSYS +asked 5, data arrives +ok"));
  EXPECT_THAT(output.out, testing::ContainsRegex("added 2[0-9] patches.*\n  core-client-filter "));
}

TEST_F(SlowVerdict, VerifyAsItIsFailsTheRowsOfWhatAKernelLacks) {
  const Output output = lab({"verify", "--as-is", "--json"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const json report = json::parse(output.out);
  EXPECT_EQ(report["added"], json::array());
  std::set<std::string> failed;
  for (const json& row : report["rows"]) {
    if (row["ok"] == false) failed.insert(row["feature"].get<std::string>());
  }
  EXPECT_EQ(failed.size(), 5U);
}

TEST_F(SlowVerdict, VerifyShowsStockBesidePatched) {
  expect_verified("6.1");
}

TEST_F(SlowVerdict, VerifyShowsThatOnALaterKernel) {
  expect_verified("6.12");
}

TEST(Slow73Verdict, VerifyShowsThatOnTheLatestKernel) {
  expect_verified("7.3");
}

TEST_F(SlowVerdict, VerifyFailsOnAWrongCell) {
  const Output output = lab({"verify", "--without", "siw-reject-status", "--json"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const json report = json::parse(output.out);
  EXPECT_THAT(report["added"].get<Strings>(),
              testing::AllOf(testing::Contains("siw-raw-dumps"),
                             Not(testing::Contains("siw-reject-status"))));
  for (const json& row : report["rows"])
    EXPECT_EQ(row["ok"], row["feature"] != "5 reject data" || row["device"] != "siw") << row;
}

TEST_F(SlowVerdict, VerifyDoesNotGoWithoutOpenSm) {
  if (fs::exists("/usr/sbin/opensm")) GTEST_SKIP() << "this machine has OpenSM";
  ASSERT_THAT(in_guest("true"), ExitsWith(0));
  // A host without apt. Guests see the working folder, and take their programs from it too.
  for (const auto& program : fs::directory_iterator("/usr/bin")) {
    if (program.path().filename() != "apt-get")
      fs::create_symlink(program, folder / program.path().filename());
  }
  Command verify = tool_command({"verify"}, folder);
  verify.env["PATH"] = folder;

  EXPECT_THAT(capture(verify), FailsSaying(kExitLabError, "needs OpenSM"));
}

TEST_F(LabVerdict, FeatureThatTheKernelDoesNotNeedIsNotProven) {
  EXPECT_THAT(lab({"prove", "--feature", "rxe-keep-qp1"}),
              FailsSaying(kExitLabError, "nothing was proven"));
}

TEST_F(SlowVerdict, ProveNamesTheTestThatNoticesAPatch) {
  const Output output = lab({"prove", "--feature", "oversized-record"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(
      output.out,
      HasSubstr("nldev-oversized-record  proven  RawFill.RecordTooLargeForAnyMessageEndsTheDump"));
}

TEST(SlowProof, EveryPatchIsProven) {
  const Output output = lab({"prove", "--repeat", "1", "--json"});

  ASSERT_THAT(output, ExitsWith(0));
  const json report = json::parse(output.out);
  std::map<std::string, json> rows;
  for (const json& row : report["patches"]) rows[row["name"]] = row;
  for (const Patch& patch : all_patches()) {
    const bool needless = state_of(patch, rdma_source_of("6.1")).state == PatchState::kNeedless;
    if (needless && patch.series == "old") continue;
    EXPECT_EQ(rows[patch.name]["proven"], !needless) << patch.name;
    EXPECT_EQ(rows[patch.name]["tests"].empty(), needless) << patch.name;
    for (const json& test : rows[patch.name]["tests"])
      EXPECT_TRUE(matches_filter(patch.test, test) ||
                  test.get<std::string>().starts_with("Teardown."))
          << test;
  }
}

TEST(SlowProof, PatchForALaterKernelIsProvenThere) {
  // 6.1 lacks its fault.
  EXPECT_THAT(lab({"prove", "-k", "6.12", "--feature", "rxe-keep-qp1"}).out,
              HasSubstr("1 of 1 patches proven"));
}

}  // namespace
}  // namespace rdmalab
