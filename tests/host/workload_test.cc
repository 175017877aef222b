// SPDX-License-Identifier: GPL-2.0
// The tables of workloads, and how they are chosen for a change.

#include "experiment/selection.h"
#include "host/patches.h"
#include "modules/layers.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;

class WorkloadTable : public WithFolder {
 protected:
  std::vector<Workload> with(const std::string& text) const {
    return read_workloads({install::data("qemu/workloads/table"), write("table", text)});
  }
};

using LabWorkloads = WithFolder;
using SlowSelection = WithFolder;

TEST_F(WorkloadTable, ReadsARowAsAnEditorSavesIt) {
  const Workload mine =
      with("\xef\xbb\xbf# Mine\r\n\r\nmine\troce,ib  a:b=1,c  -  ./go  fast\r\n").back();

  EXPECT_EQ(mine.name, "mine");
  EXPECT_THAT(mine.fabrics, ElementsAre("roce", "ib"));
  EXPECT_THAT(mine.modules, ElementsAre(ElementsAre("a", "b=1"), ElementsAre("c")));
  EXPECT_THAT(mine.packages, testing::IsEmpty());
  EXPECT_THAT(mine.command, ElementsAre("./go", "fast"));
  EXPECT_EQ(mine.folder, folder);
}

TEST_F(WorkloadTable, ReadsLinesThatEndInACarriageReturnAlone) {
  EXPECT_EQ(with("# Mine\rone roce - - true\rtwo ib - - true\r").back().name, "two");
}

TEST_F(WorkloadTable, RefusesAWrongRowByItsLine) {
  for (const auto& row :
       std::map<std::string, std::string>{{"mine roce -", "a row is NAME"},
                                          {"mine roce - -", "it has no command"},
                                          {"rc roce - - true", "another workload"},
                                          {"a/b roce - - true", "a name has only"},
                                          {"mine - - - true", "it names no fabric"},
                                          {"mine roce a,,b - true", "its third"}})
    EXPECT_THAT(error_of([&] { with("\n" + row.first); }), HasSubstr("table:2: " + row.second));
}

Strings options_added_to(const std::string& options) {
  Kernel kernel;
  for (const std::string& option : words(options)) kernel.config += "\nCONFIG_" + option + "=m";
  Strings added;
  for (const Layer& layer : missing_layers(kernel)) append(added, layer.options);
  return added;
}

TEST(MissingLayers, AreThoseThatTheKernelCouldLoadWithoutThePartsThatItHas) {
  EXPECT_THAT(options_added_to("SUNRPC NVME_FABRICS"), testing::IsEmpty());
  EXPECT_THAT(options_added_to("SUNRPC NVME_FABRICS NVME_RDMA SG_POOL"),
              ElementsAre("SUNRPC_XPRT_RDMA"));
  EXPECT_THAT(options_added_to("SCSI"), ElementsAre("INFINIBAND_SRP", "SCSI_SRP_ATTRS"));
  EXPECT_THAT(options_added_to("INET INFINIBAND_IPOIB RDS RDS_TCP"), ElementsAre("RDS_RDMA"));
}

Strings names_of(const std::vector<WorkloadRun>& runs) {
  Strings names;
  for (const WorkloadRun& run : runs) names.push_back(run.name().substr(strlen(kWorkloadPrefix)));
  return names;
}

std::vector<Candidate> some_candidates(bool any_direct) {
  const auto one = [](const char* name, const char* fabric, bool is_direct) {
    return Candidate{{{name, {}, {}, {}, {}, {}}, fabric}, is_direct};
  };
  return {one("a", "roce", any_direct), one("a", "ib", any_direct), one("b", "roce", any_direct),
          one("b", "ib", any_direct), one("c", "ib", false)};
}

TEST(Selection, BeginsWithOneFabricOfEachThatLoadsTheChangeItself) {
  EXPECT_THAT(names_of(first_runs(some_candidates(true))), ElementsAre("a/roce", "b/roce"));
  EXPECT_THAT(names_of(first_runs(some_candidates(false))),
              ElementsAre("a/roce", "b/roce", "c/ib"));
}

TEST(Selection, GoesOnWithThoseThatCalledTheChangeOrElseWithAll) {
  const Results results = {{.name = "Workload.a/roce"}, {.name = "Workload.b/roce", .value = 2}};
  const CoveragePlan plan{{{"a.c", "one", 1, 0, {}, {{2, 1}}}}, 2};
  const auto further = [&](uint64_t calls) {
    return names_of(further_runs(some_candidates(true), results, {"6.1", plan, {calls, 0}}));
  };

  EXPECT_THAT(further(2), ElementsAre("b/ib"));
  EXPECT_THAT(further(0), ElementsAre("a/ib", "b/ib", "c/ib"));
}

TEST_F(LabWorkloads, UsersOwnRunFromTheirFolderAndSkipWithTheirCause) {
  fs::permissions(write("go", "#!/bin/sh\ntest -d /sys/module/rdmasim && test $1 = fast\n"),
                  fs::perms::owner_all);
  Command command = tool_command({"test", "--suite", "workloads", "--filter", "*.my_*"});
  command.env[kWorkloadsVariable] = write("table",
                                          "my_good iwarp rdmasim - ./go fast\n"
                                          "my_bad iwarp rdmasim - ./go slow\n"
                                          "my_odd iwarp no_such_module - true\n");

  const Output output = capture(command);

  EXPECT_THAT(output, ExitsWith(kExitFailed));
  EXPECT_THAT(output.out,
              testing::ContainsRegex("my_bad/iwarp +FAILED\n.*my_good/iwarp +passed\n"));
  EXPECT_THAT(output.out, HasSubstr("skipped on 6.1: the kernel has no module no_such_module\n"));
}

TEST_F(LabWorkloads, OneRunsByItsNameOnItsFabric) {
  EXPECT_THAT(lab({"run", "--workload", "mad"}), ExitsWith(0));
  EXPECT_THAT(in_guest("workload mad"),
              FailsSaying(kWorkloadSkips, "runs on ib and mlx5, and not on roce"));
  EXPECT_THAT(lab({"run", "--workload", "mad", "--fabric", "roce"}),
              FailsSaying(kExitLabError, "runs on ib and mlx5, and not on roce"));
  EXPECT_THAT(lab({"run", "--workload", "none"}), FailsSaying(kExitLabError, "choose from rc, "));
}

TEST_F(LabWorkloads, OneThatANamedFabricCannotRunIsASkip) {
  const Output output =
      lab({"test", "--suite", "workloads", "--fabric", "iwarp", "--filter", "*.rc:*.mad"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, testing::ContainsRegex("mad/iwarp +skipped\n.*rc/iwarp +passed\n"));
  EXPECT_THAT(output.out, HasSubstr("it runs on ib and mlx5, and not on iwarp\n"));
}

TEST_F(LabWorkloads, PatchAloneFindsItsWorkloadAndWrongDataFailsThat) {
  const fs::path patch = write("p.diff", replacing("drivers/infiniband/core/user_mad.c",
                                                   "recv_buf->mad) + offset,", "recv_buf->mad),"));

  const Output output = lab({"test", "--stock", "--patch", patch, "--json"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const Json report = Json::parse(output.out);
  std::map<std::string, std::string> details;
  for (const Json& test : report["tests"]) details[test["name"]] = test["detail"];
  EXPECT_THAT(details,
              ElementsAre(testing::Pair("Load.ib_umad", ""),
                          testing::Pair("Workload.mad/ib", HasSubstr("wrong data in a MAD"))));
  EXPECT_EQ(report["coverage"][0]["function"], "copy_recv_mad");
}

TEST_F(SlowSelection, ModuleThatNoWorkloadHasIsLoaded) {
  const std::string start = "static int __init p9_trans_rdma_init(void)\n{\n";
  const fs::path patch =
      write("p.diff", replacing("net/9p/trans_rdma.c", start, start + "\tWARN_ON(1);\n"));

  const Output output = lab({"test", "--stock", "--patch", patch});

  EXPECT_THAT(output, ExitsWith(kExitKernelFault));
  EXPECT_THAT(output.out, testing::ContainsRegex("Load.9pnet_rdma +FAILED"));
}

TEST_F(SlowSelection, LayerThatDebianLacksIsBuiltForItsPatch) {
  const std::string start = "static int init_conns(struct rtrs_clt_path *clt_path)\n{\n";
  const fs::path patch = write("p.diff", replacing("drivers/infiniband/ulp/rtrs/rtrs-clt.c", start,
                                                   start + "\tint unused __maybe_unused = 1;\n"));

  const Output output = lab({"test", "--stock", "--patch", patch});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, testing::ContainsRegex("rtrs/ib +passed.*1 of 1 changed lines ran"));
}

}  // namespace
}  // namespace rdmalab
