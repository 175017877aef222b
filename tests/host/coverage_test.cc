// SPDX-License-Identifier: GPL-2.0
// Which lines a change has, and which of them ran.

#include "report/coverage.h"

#include "experiment/baseline.h"
#include "host/patches.h"
#include "host/results.h"

namespace rdmalab {
namespace {

const std::string kSmallFile = R"(#define LIMIT 4
#define TOO_MANY(n) ((n) > LIMIT)
static const int sizes[] = { 1, 2 };

static int first(int n)
{
	int ret;

	if (TOO_MANY(n)) {
		undo(n);
		complain();
	}
	ret = work(n,
		   0);
	return ret;
}

static int second(void)
{
	return 0;
}
)";

CoveragePlan plan_after(const std::string& from, const std::string& to) {
  Texts files = {{"a.c", replace_all(kSmallFile, from, to)}};
  EXPECT_NE(files["a.c"], kSmallFile);
  return add_counters({{"a.c", kSmallFile}}, files);
}

// As "first:9,10"
std::string changed_lines_of(const CoveragePlan& plan) {
  Strings all;
  for (const CountedFunction& function : plan.changed_functions()) {
    Strings numbers;
    for (const auto& [number, counter] : function.changed)
      numbers.push_back(std::to_string(number));
    all.push_back(function.name + ":" + join(numbers, ","));
  }
  return join(all, " ");
}

TEST(ChangedLines, AreThoseWithCode) {
  const std::vector<std::array<const char*, 3>> cases = {
      {"undo(n);", "undo(n + 1);", "first:10"},
      {"   0);", "   1);", "first:14"},
      {"\tint ret;\n\n", "\tint ret, more;\n\n\tmore = 1;\n", "first:9"},
      {"int ret;", "long ret;", "first:7"},
      {"int second(void)", "long second(void)", "second:18"},
      {"\t\tcomplain();\n", "", "first:11"},
      {"\t\tundo(n);\n", "", "first:10"},
      {"LIMIT 4", "LIMIT 5", "first:9"},
      {"undo(n);", "undo( n ); /* why */", ""},
      {"{ 1, 2 }", "{ 1, 3 }", ""},
      {"static int first", "/* A { comment */\nstatic int first", ""},
      {"\nstatic int second(void)\n{\n\treturn 0;\n}\n", "", ""}};
  for (const auto& [from, to, lines] : cases)
    EXPECT_EQ(changed_lines_of(plan_after(from, to)), lines) << from << " to " << to;
}

TEST(ChangedLines, EndOfABlockStandsForItsRemovedLastStatement) {
  Texts files = {{"a.c", replace_all(kSmallFile, "\t\tcomplain();\n", "")}};

  const CoveragePlan plan = add_counters({{"a.c", kSmallFile}}, files);

  EXPECT_THAT(files["a.c"], HasSubstr(fmt::format("undo(n);\n\tLAB_COUNT({}); }}",
                                                  plan.functions.at(0).changed.at(11))));
}

TEST(ChangedLines, MacroOfAHeaderCountsInTheFilesThatUseIt) {
  const std::string user = "int use(void)\n{\n\tstart();\n\treturn SIZE;\n}\n";
  Texts files = {{"one/a.h", "#define SIZE 2\n"}, {"one/a.c", user}, {"other/b.c", user}};

  const CoveragePlan plan = add_counters({{"one/a.h", "#define SIZE 1\n"}}, files);

  EXPECT_EQ(changed_lines_of(plan), "use:4");
  EXPECT_THAT(files, testing::ElementsAre(testing::Key("one/a.c")));
}

TEST(ChangedLines, MacroThatDefinesFunctionsIsNotCalledFreeOfCode) {
  const std::string text = "#define SHOW(x) static int show_##x(void) { return 1; }\nSHOW(a)\n";
  Texts files = {{"a.c", replace_all(text, "1", "2")}};

  const Coverage coverage{"6.1", add_counters({{"a.c", text}}, files), {}};

  EXPECT_EQ(coverage_text({coverage}), "Not counted: SHOW in a.c, which defines functions\n");
}

TEST(CoverageVerdict, IsAnErrorOnlyIfTheChangeHasCodeAndNoneRan) {
  const auto status_with = [](const CoveragePlan& plan, uint64_t count, char result = 'p') {
    const Coverage coverage{"6.1", CoveragePlan::from_text(plan.text()),
                            std::vector(plan.counters, count)};
    return exit_status(verdict_on({result_like(result)}, {}, {coverage}));
  };

  EXPECT_EQ(status_with(plan_after("undo", "redo"), 0), kExitLabError);
  EXPECT_EQ(status_with(plan_after("undo", "redo"), 0, 'W'), kExitKernelFault);
  EXPECT_EQ(status_with(plan_after("undo", "redo"), 1), 0);
  EXPECT_EQ(status_with(plan_after("1, 2", "1, 3"), 0), 0);
}

// Creating a CQ checks its size, and no test asks for this one.
class LabCoverage : public WithFolder {
 protected:
  const std::string check = "\tif (cqe <= 0) {";
  const std::string before = source_text(kRxeFile);
  const size_t line = lines(before.substr(0, before.find(check))).size() + 1;

  fs::path patch_with(const std::string& rare) const {
    return write("rare.diff",
                 replacing(kRxeFile, check, "\tif (cqe == 12345)\n\t\t" + rare + "\n" + check));
  }
};

using SlowCoverage = LabCoverage;

TEST_F(LabCoverage, SaysWhichLinesRanOnTheInfinibandAdapterToo) {
  const Output output = lab({"test", "--stock", "--patch", patch_with("goto err1;"), "--filter",
                             "Workload.ud/ib", "--json", "--lcov", folder / "lines.info"});

  ASSERT_THAT(output, ExitsWith(0));
  const Json function = Json::parse(output.out)["coverage"].at(0);
  EXPECT_EQ(function["file"], kRxeFile);
  EXPECT_EQ(function["function"], "rxe_cq_chk_attr");
  EXPECT_EQ(function["ran"], Json::array({line}));
  EXPECT_EQ(function["missed"], Json::array({line + 1}));
  const std::string lcov = read_file(folder / "lines.info");
  EXPECT_THAT(lcov, HasSubstr(fmt::format("DA:{},{}\nDA:{},0\n", line, function["calls"].dump(),
                                          line + 1)));
  EXPECT_EQ(lines(read_file(text_between(lcov, "SF:", "\n"))).at(line), "\t\tgoto err1;");
}

TEST_F(LabCoverage, SurvivesAnOopsAndRunKeepsItsStatus) {
  const Strings options = {"--stock", "--patch", patch_with("BUG();")};
  const std::string place = fmt::format("rxe_cq_chk_attr, {}:", kRxeFile);

  const Output crashed = in_guest("ibv_rc_pingpong -g 1 -r 12344", options);
  const Output calm = in_guest("exit 3", options);

  EXPECT_THAT(crashed,
              FailsSaying(kExitKernelFault, fmt::format("{}{}-{}\n", place, line, line + 1)));
  EXPECT_THAT(crashed.err, HasSubstr("2 of 2 changed lines ran"));
  EXPECT_THAT(crashed.err, HasSubstr(fmt::format("rxe_cq.c:{}!", line + 1)));
  EXPECT_THAT(calm, FailsSaying(3, fmt::format("Never ran:\nrdmalab:   {}{}\n", place, line + 1)));
}

TEST_F(LabCoverage, SaysThatTheCountersOfADeadQemuAreLost) {
  Fd said;
  const Fd theirs = connect_pair(said);
  Command command = tool_command({"run", "--stock", "--patch", patch_with("goto err1;"), "--", "sh",
                                  "-c", "echo started; sleep 600"});
  command.out = command.err = theirs.get();
  Process tool(command);
  ASSERT_THAT(read_until(said.get(), "started\n"), HasSubstr("started\n"));

  for (const std::string& child : words(output_of({{"pgrep", "-P", std::to_string(tool.pid())}})))
    kill(std::stoi(child), SIGKILL);

  EXPECT_EQ(tool.wait(), kExitLabError);
  EXPECT_THAT(read_some(said.get()),
              HasSubstr("Not counted: what ran in a guest whose counters are lost: QEMU"));
}

TEST_F(SlowCoverage, SuiteThatRunsNoChangedLineGives125AndExitCodeCounts) {
  const std::string verbs = "drivers/infiniband/sw/rxe/rxe_verbs.c";
  const std::string call = "\treturn sysfs_emit(buf,";
  const auto test = [&](const std::string& patch) {
    return lab({"test", "--stock", "--patch", write("p.diff", patch), "--suite", "/bin/true"});
  };

  const Output unreached = test(replacing(verbs, call, "\tWARN_ON(1);\n" + call));

  EXPECT_THAT(unreached, FailsSaying(kExitLabError, "none of its lines ran"));
  EXPECT_THAT(unreached.out, testing::ContainsRegex("parent_show, [^\n]* \\(never called\\)"));
  EXPECT_THAT(
      test(replacing("drivers/infiniband/sw/rxe/rxe.c", "\"unloaded\\n\"", "\"gone\\n\"")).out,
      HasSubstr("1 of 1 changed lines ran"));
  EXPECT_THAT(test(marking(kRxeFile)).out, HasSubstr("The change has no code on 6.1.\n\n1 passed"));
}

TEST_F(SlowCoverage, HeaderCountsWhereItIsUsedAndProveHasItForAfter) {
  const std::string header = "drivers/infiniband/sw/rxe/rxe_queue.h";
  const fs::path patch =
      write("p.diff", replacing(header, "(index & q->index_mask)", "(q->index_mask & index)"));

  const Output output = lab(
      {"prove", "--stock", "--patch", patch, "--repeat", "1", "--json", "--", "workload", "rc"});

  const Json function = Json::parse(output.out)["kernels"][0]["coverage"].at(0);
  EXPECT_EQ(function["file"], header);
  EXPECT_THAT(function["ran"], testing::SizeIs(1));
}

TEST_F(SlowCoverage, MacroOfAHeaderCountsOnTheLinesThatUseIt) {
  const fs::path patch =
      write("p.diff", replacing("drivers/infiniband/sw/rxe/rxe_pool.h",
                                "__rxe_finalize(&(obj)->elem)", "__rxe_finalize(&((obj)->elem))"));

  const Output output = lab({"test", "--stock", "--patch", patch, "--filter", "Workload.rc/roce"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("Ran:.*rxe_create_qp, .*Never ran:.*rxe_alloc_mw, "));
}

TEST_F(SlowCoverage, CompilerQuotesTheUsersOwnTextAndBuildHasNoCounters) {
  const Output broken = in_guest("true", {"--stock", "--patch", patch_with("no_such_thing++;")});

  EXPECT_THAT(broken, FailsSaying(kExitLabError, "no_such_thing"));
  EXPECT_THAT(broken.err, Not(HasSubstr("LAB_COUNT")));
  const fs::path patch = patch_with("goto err1;");
  ASSERT_THAT(in_guest("true", {"--stock", "--patch", patch}), ExitsWith(0));
  ASSERT_THAT(lab({"build", "--stock", "--patch", patch, "-o", folder / "out"}), ExitsWith(0));
  EXPECT_THAT(read_file(folder / "out/rdma_rxe.ko"), Not(HasSubstr("lab_counts")));
}

}  // namespace
}  // namespace rdmalab
