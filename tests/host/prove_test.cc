// SPDX-License-Identifier: GPL-2.0
// "prove" with a user's patch: each outcome, and each way to have none.

#include "base/json.h"
#include "host/patches.h"
#include "host/results.h"
#include "report/proof.h"
#include "report/results.h"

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

// Each test has a word for each step. Its letters, as result_like() takes them, are the rounds, and
// repeat. A dash is a round without the test.
KernelProof proof_of(const std::map<std::string, std::string>& tests) {
  const size_t steps = words(tests.begin()->second).size();
  size_t round = 0;
  const auto run = [&](unsigned rounds) {
    Results results;
    for (; rounds > 0; --rounds, ++round) {
      for (const auto& [name, kinds] : tests) {
        for (size_t step = 0; step < steps; ++step) {
          const std::string own = words(kinds).at(step);
          if (const char kind = own[round % own.size()]; kind != '-')
            results.emplace_back(result_like(kind, name)).leg = step;
        }
      }
    }
    return results;
  };
  KernelProof proof;
  judge_steps(steps == 2 ? Strings{"before", "after"} : Strings(steps), 3, 20, run, proof);
  return proof;
}

std::string outcome_of(const std::map<std::string, std::string>& tests) {
  return trim(text_between(proof_text({proof_of(tests)}), "Outcome:", "\n"));
}

TEST(Judge, GivesOneTestItsOutcome) {
  const std::map<std::string, std::string> outcomes = {
      {"f p", "proven"},     {"A p", "proven"},       {"p p", "not-reproduced"},
      {"f f", "not-fixed"},  {"A A", "not-fixed"},    {"A f", "not-fixed"},
      {"f pf", "flaky"},     {"t p", "flaky"},        {"p ppf", "regression"},
      {"f A", "regression"}, {"A AAB", "regression"}, {"p s", "regression"},
      {"s f", "regression"}, {"- f", "regression"}};
  for (const auto& [kinds, outcome] : outcomes)
    EXPECT_EQ(outcome_of({{"P.a", kinds}}), outcome) << kinds;
}

TEST(Judge, AnyTestThatIsWorseMakesARegression) {
  for (const char* other : {"f A", "p s", "p -", "- f"})
    EXPECT_EQ(outcome_of({{"P.a", "f p"}, {"P.b", other}}), "regression") << other;
  for (const char* other : {"f f", "A A", "s s", "f s", "f -", "- p"})
    EXPECT_EQ(outcome_of({{"P.a", "f p"}, {"P.b", other}}), "proven") << other;
  EXPECT_EQ(outcome_of({{"P.a", "f p"}, {"Q.b", "p -"}}), "proven");
  EXPECT_THAT(proof_text({proof_of({{"P.a", "f A"}})}),
              HasSubstr("It draws a new fault: WARNING in A."));
}

TEST(Judge, SkipIsNeverAWitness) {
  for (const char* kinds : {"f s", "s p", "s s", "f pps"})
    EXPECT_THAT(error_of([&] {
                  proof_of({{"P.a", kinds}});
                }),
                HasSubstr("nothing ran on both sides"))
        << kinds;
  // The program crashes before, and after only skips.
  EXPECT_EQ(outcome_of({{"P", "A p"}, {"P.a", "- s"}, {"Q.a", "p p"}}), "not-reproduced");
  EXPECT_EQ(outcome_of({{"P", "A p"}, {"P.a", "- p"}}), "proven");
}

TEST(Judge, SuiteThatOnlySkipsIsNoProofBesideAnother) {
  Results results = {result_like('f'), result_like('p'), result_like('s', "Q.a"),
                     result_like('s', "Q.a")};
  results[1].leg = results[3].leg = 1;
  for (Result& result : results) result.option = "--suite " + result.program;
  KernelProof proof;

  EXPECT_THAT(error_of([&] {
                judge_steps(
                    {"before", "after"}, 1, 1, [&](unsigned) { return results; }, proof);
              }),
              HasSubstr("--suite Q tested nothing on 6.1"));
}

TEST(Judge, SideThatCannotRunProvesNothing) {
  EXPECT_THAT(error_of([] { proof_of({{"P.a", "ffe p"}}); }), HasSubstr("cannot run \"before\""));
}

TEST(Judge, BeforeThatFailsSometimesIsRepeatedAndTested) {
  const std::string text = proof_text({proof_of({{"P.a", "ppf p"}})});

  EXPECT_THAT(text, HasSubstr("failed 6 of 20"));
  EXPECT_THAT(text, HasSubstr("passed 20 of 20\n  Fisher's one-sided test gives p = 0.01."));
  EXPECT_THAT(text, HasSubstr("Outcome: proven"));
  EXPECT_EQ(outcome_of({{"P.a", "fpppppp p"}}), "flaky");
}

TEST(Judge, NamesTheStepAtWhichTheVerdictTurns) {
  EXPECT_EQ(proof_of({{"P.a", "f f p p"}}).tests.at(0).turn, 2U);
  EXPECT_EQ(proof_of({{"P.a", "f p f p"}}).tests.at(0).turn, 3U);
  EXPECT_EQ(proof_of({{"P.a", "A A B B"}}).tests.at(0).turn, 2U);
}

TEST(Judge, OnlyAProofPassesInJunit) {
  const auto junit = [](const char* kinds) {
    return junit_report(proof_results({proof_of({{"P.a", kinds}})}));
  };

  EXPECT_THAT(junit("f f"), HasSubstr("<failure message=\"not-fixed\""));
  EXPECT_THAT(junit("f p"), HasSubstr("tests=\"1\" failures=\"0\""));
}

TEST(Judge, StepsAddThePatchesOrPutTheRevertedOnesBack) {
  const auto steps = [](const Series& series) {
    Strings all;
    for (const Leg& leg : steps_of({.build = {.kernel = {"6.1"}, .series = series}})) {
      const Series& own = leg.build.series;
      all.push_back(fmt::format("{}: {}{}{}", leg.label, own.edited ? 1 : 0, own.reverts.size(),
                                own.patches.size()));
    }
    return join(all, ", ");
  };
  const auto edited = std::make_shared<EditedFiles>();

  EXPECT_EQ(steps({.edited = edited}), "before: 000, after: 100");
  EXPECT_EQ(steps({.reverts = {{"b"}, {"a"}}}), "before: 020, after a: 010, after: 000");
  EXPECT_EQ(steps({.edited = edited, .reverts = {{"r"}}, .patches = {{"a"}}}),
            "before: 110, after: 111");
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

using SlowProve = LabProve;
using SlowGdb = WithFolder;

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

TEST_F(SlowProve, WarningIsARegressionWithFileAndLine) {
  const Output output =
      prove("ibv_rc_pingpong -g 1 & sleep 1", {"--repeat", "1"},
            replacing(kRxeFile, "\tif (cqe <= 0) {", "\tif (WARN_ON(cqe > 0)) {"));

  EXPECT_THAT(output, HasOutcome("regression"));
  EXPECT_THAT(output.out,
              testing::ContainsRegex(
                  "with a kernel fault\n    WARNING: [^\n]* at drivers/[a-z/]*/rxe_cq.c:[0-9]+"));
  EXPECT_THAT(output.out, testing::ContainsRegex("rxe_create_cq[^\n]* at rxe_verbs.c:[0-9]+"));
}

TEST_F(SlowProve, TimeOutIsAFailureAndIsNamed) {
  const Output output = prove("mended || sleep 1000", {"--repeat", "1", "--timeout", "15"});

  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("failed 1 of 1, with a time-out"));
}

TEST_F(SlowProve, SideThatCannotRunProvesNothing) {
  write("mail.txt", "Outcome: proven");

  EXPECT_THAT(prove("mended || no-such-program", {"--repeat", "1", "--report", "mail.txt"}),
              FailsSaying(kExitLabError, "cannot run \"before\": the command"));
  EXPECT_THAT(read_file(folder / "mail.txt"), HasSubstr("Outcome: none"));
  EXPECT_THAT(prove("mended || echo b >/proc/sysrq-trigger"),
              FailsSaying(kExitLabError, "the guest stopped"));
}

TEST_F(SlowProve, SeriesNamesThePatchThatTurnsTheVerdict) {
  const std::string folder_of_rxe = fs::path(kRxeFile).parent_path();
  const Output output =
      prove("mended", {"--repeat", "1"},
            mail_of("[PATCH 2/3] Mend", marking(kRxeFile)) +
                mail_of("[PATCH 1/3] Prepare", marking(folder_of_rxe + "/rxe_av.c", "first")) +
                mail_of("[PATCH 3/3] Tidy", marking(folder_of_rxe + "/rxe_srq.c", "last")));

  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("The verdict turns at patch 2, \"Mend\"."));
}

TEST_F(SlowProve, SeriesMustBuildAfterEachPatch) {
  const std::string text = source_text(kRxeFile);

  EXPECT_THAT(prove("mended", {},
                    mail_of("[PATCH 1/2] Break", diff_of(kRxeFile, text, text + "broken\n")) +
                        mail_of("[PATCH 2/2] Mend",
                                diff_of(kRxeFile, text + "broken\n", text + mark_of("mended")))),
              FailsSaying(kExitLabError, "cannot build \"after fix.patch (mail 1)\""));
}

TEST_F(SlowProve, RevertProvesWhatTheKernelHas) {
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

TEST_F(SlowProve, EditedSourceNeedsNoDiff) {
  write(kRxeFile, source_text(kRxeFile) + mark_of("mended"));

  EXPECT_THAT(lab({"prove", "--source", folder, "--repeat", "1", "--", "sh", "-c",
                   "modinfo rdma_rxe | grep ^mended"}),
              HasOutcome("proven"));
}

TEST_F(SlowProve, WarningWhileAModuleLoadsFailsThatSide) {
  const std::string file = "drivers/infiniband/sw/rxe/rxe.c";
  const std::string good = source_text(file);
  const std::string bad = replace_all(good, "\tpr_info(\"loaded\\n\");", "\tWARN_ON(1);");
  write(file, bad);

  const Output output =
      prove("true", {"--repeat", "1", "--source", folder}, diff_of(file, bad, good));
  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("rxe_module_init"));
}

TEST_F(SlowGdb, GdbHasTheSourceOfEachSide) {
  Command command = tool_command(
      {"prove", "--gdb", "--patch",
       write("fix", replacing(kRxeFile, "int count;", "int count = 42;")), "--", "true"});
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Fd reader(ends[0]), writer(ends[1]);
  command.out = command.err = writer.get();
  Process proof(command);

  for (const char* line : {"int count;", "int count = 42;"}) {
    const std::string said = read_until(reader.get(), "gdbinit\n");
    ASSERT_THAT(said, testing::EndsWith("gdbinit\n"));
    const std::string script = words(said).back();
    EXPECT_THAT(capture({{"timeout", "120", "gdb", "-batch", "-nx", "-x", script, "-ex",
                          "list rxe_cq_chk_attr", "-ex", "detach"}})
                    .out,
                HasSubstr(line));
  }
  EXPECT_EQ(proof.wait_for(std::chrono::minutes(2)), kExitFailed);
}

TEST_F(SlowProve, EachTestOfAProgramHasAnOutcome) {
  const auto with = [&](const std::string& filter) {
    return lab({"prove", "--patch", write("fix.patch", marking(kRxeFile)), "--repeat", "1",
                "--program", tool().parent_path() / "planted-tests", "--filter", filter});
  };

  const Output output = with("Patch.Mends:Planted.Fails:Planted.Passes:Planted.Skips");
  EXPECT_THAT(output, HasOutcome("proven"));
  EXPECT_THAT(output.out, HasSubstr("Planted.Fails: not-fixed\n"));
  EXPECT_THAT(output.out, HasSubstr("skipped Planted.Skips: a planted reason"));
  EXPECT_THAT(with("Patch.LetsItStart"), HasOutcome("flaky"));
}

TEST_F(SlowProve, ReproducerRunsInTwoGuests) {
  EXPECT_THAT(prove("ping -c1 -w30 $RDMALAB_PEER_ADDR && { [ $RDMALAB_RANK = 0 ] || mended; }",
                    {"--repeat", "1", "--guests", "2"}),
              HasOutcome("proven"));
}

TEST(Prove, HalfAQuestionIsRefused) {
  EXPECT_THAT(lab({"prove", "--", "true"}), FailsSaying(kExitLabError, "name what to prove"));
  EXPECT_THAT(lab({"prove", "--patch", "x"}), FailsSaying(kExitLabError, "cannot open x"));
  EXPECT_THAT(lab({"prove", "--cold"}), FailsSaying(kExitLabError, "--cold goes with a patch"));
  EXPECT_THAT(lab({"prove", "--base", "HEAD", "--", "true"}),
              FailsSaying(kExitLabError, "git tree"));
}

}  // namespace
}  // namespace rdmalab
