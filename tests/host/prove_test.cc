// SPDX-License-Identifier: GPL-2.0
// "prove" with a user's patch: each outcome, and each way to have none.

#include "base/json.h"
#include "experiment/proof.h"
#include "host/patches.h"

namespace rdmalab {
namespace {

TEST(Judge, FollowsTheTableOfOutcomes) {
  const auto outcome = [](unsigned runs, unsigned before, unsigned after) -> std::string {
    return name_of(judge({runs, before}, {runs, after}));
  };

  EXPECT_EQ(outcome(3, 3, 0), "proven");
  EXPECT_EQ(outcome(1, 1, 0), "proven");
  EXPECT_EQ(outcome(3, 0, 0), "not-reproduced");
  EXPECT_EQ(outcome(3, 3, 3), "not-fixed");
  EXPECT_EQ(outcome(3, 0, 1), "regression");
  EXPECT_EQ(outcome(3, 3, 1), "flaky");
  EXPECT_EQ(outcome(3, 2, 3), "flaky");
  EXPECT_EQ(outcome(20, 4, 0), "flaky");
  EXPECT_EQ(outcome(20, 5, 0), "proven");
}

TEST(Judge, ChanceIsThatOfFishersTest) {
  EXPECT_NEAR(chance_of({20, 5}, {20, 0}), 15504.0 / 658008, 1e-9);
  // The lady who tastes tea, with three cups of four right
  EXPECT_NEAR(chance_of({4, 3}, {4, 1}), 17.0 / 70, 1e-9);
}

TEST(Judge, EveryKernelMustBeProven) {
  const auto kernel = [](const std::vector<Finding>& findings) {
    KernelProof proof;
    for (const Finding finding : findings) proof.tests.push_back({"", {}, finding});
    return proof;
  };
  const KernelProof proven = kernel({Finding::kNotFixed, Finding::kProven});

  EXPECT_EQ(finding_of({proven, proven}), Finding::kProven);
  EXPECT_EQ(finding_of({proven, kernel({Finding::kNotReproduced})}), Finding::kNotReproduced);
  EXPECT_EQ(finding_of({kernel({Finding::kProven, Finding::kFlaky})}), Finding::kFlaky);
  EXPECT_EQ(finding_of({proven, {.error = "no boot"}}), std::nullopt);
}

class LabProve : public WithFolder {
 protected:
  // In `script`, "mended" is whether the guest has the patch, and "turn N" fails each Nth time.
  Output prove(const std::string& script, Strings options = {"--repeat", "1"},
               const std::string& patch = marking(kRxeFile)) const {
    options.insert(options.begin(),
                   {"prove", "--patch", write("fix.patch", patch), "--rw", folder});
    append(options, {"--", "sh", "-c",
                     "mended() { modinfo rdma_rxe | grep -q ^mended; }; "
                     "turn() { echo >>turns; [ $(($(wc -l <turns) % $1)) != 0 ]; }; " +
                         script});
    return capture(tool_command(options, folder));
  }
};

MATCHER_P(HasOutcome, name, "") {
  return arg.status == (std::string(name) == "proven" ? 0 : kExitFailed) &&
         arg.out.ends_with(fmt::format("\nOutcome: {}\n", name));
}

TEST_F(LabProve, ProvenInFreshGuestsAndReported) {
  const Output output = prove("mkdir /tmp/once && mended || { echo it broke; exit 7; }",
                              {"--json", "--report", "mail.txt", "--junit=junit.xml"});

  ASSERT_THAT(output, ExitsWith(0));
  const Json json = Json::parse(output.out);
  EXPECT_EQ(json["outcome"], "proven");
  EXPECT_EQ(json["kernels"][0]["outcome"], "proven");
  EXPECT_EQ(json["kernels"][0]["tests"][0]["before"]["failure"]["status"], 7);
  const std::string report = read_file(folder / "mail.txt");
  EXPECT_THAT(
      report,
      HasSubstr("  before: failed 3 of 3, with status 7\n    it broke\n  after: passed 3 of 3\n"));
  EXPECT_THAT(report, HasSubstr(kernel_named("6.1").release));
  EXPECT_THAT(report, testing::ContainsRegex("patch id [0-9a-f]{40}\n"));
  EXPECT_THAT(read_file(folder / "junit.xml"), HasSubstr("tests=\"1\" failures=\"0\""));
  // The shell must make the same words of the last line.
  const std::string repeated =
      output_of({{"sh", "-c", "rdmalab() { printf '%s\\n' \"$@\"; }; " + lines(report).back()}});
  EXPECT_THAT(repeated, testing::StartsWith(fmt::format(
                            "prove\n--patch\n{0}/fix.patch\n--rw\n{0}\n--\n", folder.string())));
}

TEST_F(LabProve, NotReproduced) {
  EXPECT_THAT(prove("true"), HasOutcome("not-reproduced"));
}

TEST_F(LabProve, NotFixed) {
  EXPECT_THAT(prove("false", {"--repeat", "1", "--junit", "junit.xml"}), HasOutcome("not-fixed"));
  EXPECT_THAT(read_file(folder / "junit.xml"), HasSubstr("<failure message=\"not-fixed\""));
}

TEST_F(LabProve, FlakyIfAfterFailsSometimes) {
  EXPECT_THAT(prove("mended && turn 2", {"--repeat", "2"}), HasOutcome("flaky"));
}

TEST_F(LabProve, BeforeThatFailsSometimesIsRepeatedAndTested) {
  const Output output = prove("mended || turn 3", {"--no-teardown"});

  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("failed 6 of 20"));
  EXPECT_THAT(output.out, HasSubstr("passed 20 of 20\n  Fisher's one-sided test gives p = 0.01."));
}

TEST_F(LabProve, WarningIsARegressionWithFileAndLine) {
  const Output output =
      prove("ibv_rc_pingpong -g 1 & sleep 1", {"--repeat", "1"},
            replacing(kRxeFile, "\tif (cqe <= 0) {", "\tif (WARN_ON(cqe > 0)) {"));

  EXPECT_THAT(output, HasOutcome("regression"));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("with a kernel fault\n    WARNING: [^\n]*rxe_cq.c:[0-9]+"));
}

TEST_F(LabProve, TimeOutIsAFailureAndIsNamed) {
  const Output output = prove("mended || sleep 1000", {"--repeat", "1", "--timeout", "15"});

  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("failed 1 of 1, with a time-out"));
}

TEST_F(LabProve, SideThatCannotRunProvesNothing) {
  write("mail.txt", "Outcome: proven");

  EXPECT_THAT(prove("mended || no-such-program", {"--repeat", "1", "--report", "mail.txt"}),
              FailsSaying(kExitLabError, "cannot run \"before\": the command"));
  EXPECT_THAT(read_file(folder / "mail.txt"), HasSubstr("Outcome: none"));
  EXPECT_THAT(prove("mended || echo b >/proc/sysrq-trigger"),
              FailsSaying(kExitLabError, "the guest stopped"));
}

TEST_F(LabProve, SeriesNamesThePatchThatTurnsTheVerdict) {
  const std::string folder_of_rxe = fs::path(kRxeFile).parent_path();
  const Output output =
      prove("mended", {"--repeat", "1"},
            mail_of("[PATCH 2/3] Mend", marking(kRxeFile)) +
                mail_of("[PATCH 1/3] Prepare", marking(folder_of_rxe + "/rxe_av.c", "first")) +
                mail_of("[PATCH 3/3] Tidy", marking(folder_of_rxe + "/rxe_srq.c", "last")));

  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("The verdict turns at patch 2, \"Mend\"."));
}

TEST_F(LabProve, SeriesMustBuildAfterEachPatch) {
  const std::string text = source_text(kRxeFile);

  EXPECT_THAT(prove("mended", {},
                    mail_of("[PATCH 1/2] Break", diff_of(kRxeFile, text, text + "broken\n")) +
                        mail_of("[PATCH 2/2] Mend",
                                diff_of(kRxeFile, text + "broken\n", text + mark_of("mended")))),
              FailsSaying(kExitLabError, "cannot build \"after fix.patch (mail 1)\""));
}

TEST_F(LabProve, RevertProvesWhatTheKernelHas) {
  const std::string file = "drivers/infiniband/core/iwcm.c";
  const std::string text = source_text(file);
  const fs::path fix =
      write("fix", diff_of(file, replace_all(text, "\"iWARP CM\"", "\"old\""), text));

  EXPECT_THAT(lab({"prove", "--stock", "--revert", fix, "--repeat", "1", "--", "sh", "-c",
                   "modinfo iw_cm | grep 'iWARP CM'"}),
              HasOutcome("proven"));
  EXPECT_THAT(lab({"prove", "--patch", fix, "--", "true"}),
              FailsSaying(kExitLabError, "already applied: this kernel has the change; --revert"));
}

TEST_F(LabProve, EditedSourceNeedsNoDiff) {
  write(kRxeFile, source_text(kRxeFile) + mark_of("mended"));

  EXPECT_THAT(lab({"prove", "--source", folder, "--repeat", "1", "--", "sh", "-c",
                   "modinfo rdma_rxe | grep ^mended"}),
              HasOutcome("proven"));
}

TEST_F(LabProve, WarningWhileAModuleLoadsFailsThatSide) {
  const std::string file = "drivers/infiniband/sw/rxe/rxe.c";
  const std::string good = source_text(file);
  const std::string bad = replace_all(good, "\tpr_info(\"loaded\\n\");", "\tWARN_ON(1);");
  write(file, bad);

  const Output output =
      prove("true", {"--repeat", "1", "--source", folder}, diff_of(file, bad, good));
  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("rxe_module_init"));
}

using SlowProve = LabProve;

TEST_F(SlowProve, GdbHasTheSourceOfEachSide) {
  Command command = tool_command(
      {"prove", "--gdb", "--patch",
       write("fix", replacing(kRxeFile, "int count;", "int count = 42;")), "--", "true"});
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Fd reader(ends[0]), writer(ends[1]);
  command.out = command.err = writer.get();
  Process proof(command);

  for (const char* line : {"int count;", "int count = 42;"}) {
    const std::string script = words(read_until(reader.get(), "gdbinit\n")).back();
    EXPECT_THAT(capture({{"timeout", "120", "gdb", "-batch", "-nx", "-x", script, "-ex",
                          "list rxe_cq_chk_attr", "-ex", "detach"}})
                    .out,
                HasSubstr(line));
  }
  EXPECT_EQ(proof.wait_for(std::chrono::minutes(2)), kExitFailed);
}

TEST_F(LabProve, EachTestOfAProgramHasAnOutcome) {
  const auto with = [&](const std::string& filter) {
    return lab({"prove", "--patch", write("fix.patch", marking(kRxeFile)), "--repeat", "1",
                "--program", tool().parent_path() / "planted-tests", "--filter", filter});
  };

  const Output output = with("Patch.Mends:Planted.Fails:Planted.Passes:Planted.Skips");
  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("Planted.Fails: not-fixed\n"));
  EXPECT_THAT(output.out, HasSubstr("skipped Planted.Skips: a planted reason"));
  EXPECT_THAT(with("Patch.Mends:Patch.Breaks"), HasOutcome("regression"));
  EXPECT_THAT(with("Patch.LetsItStart"), HasOutcome("flaky"));
  EXPECT_THAT(with("Planted.Skips"), FailsSaying(kExitLabError, "nothing ran on both sides"));
}

TEST(Prove, HalfAQuestionIsRefused) {
  EXPECT_THAT(lab({"prove", "--", "true"}), FailsSaying(kExitLabError, "name what to prove"));
  EXPECT_THAT(lab({"prove", "--patch", "x"}), FailsSaying(kExitLabError, "name either a command"));
  EXPECT_THAT(lab({"prove", "--repeat", "2"}),
              FailsSaying(kExitLabError, "--repeat goes with a patch"));
  EXPECT_THAT(lab({"prove", "--base", "HEAD", "--", "true"}),
              FailsSaying(kExitLabError, "git tree"));
}

}  // namespace
}  // namespace rdmalab
