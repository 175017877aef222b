// SPDX-License-Identifier: GPL-2.0
// What a user's patch makes the lab build.

#include "modules/reach.h"
#include "host/patches.h"
#include "modules/builder.h"
#include "series/diff.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class LabReach : public WithFolder {
 protected:
  // Of a line that is added to each of the files.
  Reach reach_of(const Strings& files, const std::string& line = "#define ADDED 1\n") {
    std::string diff;
    for (const std::string& file : files) {
      const std::string text = source_text(file);
      diff += diff_of(file, text, text + line);
    }
    return reach_of_diff(diff);
  }

  Reach reach_of_diff(const std::string& diff) {
    const Series series{.stock = true, .patches = {parse_diff("x", diff)}};
    const Kernel kernel = kernel_named("6.1");
    const Overlay overlay = make_overlay(cache_, kernel, series, scratch.path() / "overlay");
    Sources sources(cache_, kernel, overlay);
    return find_reach(sources, {});
  }

 private:
  Cache cache_;
};

using SlowReach = LabReach;

TEST_F(LabReach, FileBelongsToItsModule) {
  const Reach reach =
      reach_of({"drivers/infiniband/core/ucma.c", "net/sunrpc/xprtrdma/verbs.c", "net/smc/smc_ib.c",
                "drivers/net/ethernet/mellanox/mlx5/core/lib/eq.h", "MAINTAINERS",
                "arch/arm64/kernel/setup.c"});

  EXPECT_THAT(reach.modules, ElementsAre("drivers/infiniband/core/rdma_ucm",
                                         "drivers/net/ethernet/mellanox/mlx5/core/mlx5_core",
                                         "net/smc/smc", "net/sunrpc/xprtrdma/rpcrdma"));
  EXPECT_EQ(reach.kernel_cause, "");
  EXPECT_THAT(reach.unbuilt, ElementsAre("arch/arm64/kernel/setup.c"));
}

TEST_F(LabReach, HeaderReachesItsUsersUnlessOnlyACommentChanges) {
  EXPECT_THAT(reach_of({"include/linux/nvme-rdma.h"}).modules,
              ElementsAre("drivers/nvme/host/nvme-rdma", "drivers/nvme/target/nvmet-rdma"));
  EXPECT_THAT(reach_of({"include/rdma/rdma_cm.h"}).by_rdma_header,
              testing::IsSupersetOf({"drivers/infiniband/ulp/srp/ib_srp", "net/rds/rds_rdma"}));
  EXPECT_THAT(reach_of({"include/rdma/rdma_cm.h"}, "/* more */\n").by_rdma_header, IsEmpty());
}

TEST_F(LabReach, KconfigAndBuiltInCodeNeedAKernel) {
  EXPECT_THAT(reach_of({"net/core/dev.c"}).kernel_cause, HasSubstr("dev.c is built in"));
  EXPECT_THAT(reach_of({"include/linux/dim.h"}).kernel_cause, HasSubstr("which is built in"));
  EXPECT_THAT(reach_of({"drivers/infiniband/Kconfig"}, "# more\n").kernel_cause,
              HasSubstr("configuration"));
}

TEST_F(SlowReach, UpperLayersReplaceTheStockOnes) {
  const std::string header = "include/linux/nvme-rdma.h";
  const Output output = in_guest(
      "modprobe -a ib_srp nvme_rdma; for m in ib_srp nvme_rdma nvmet_rdma; do modinfo -F mended "
      "$m; done",
      {"--stock", "--patch", write("srp", marking("drivers/infiniband/ulp/srp/ib_srp.c")),
       write("nvme", marking(header) + marking("Documentation/infiniband/index.rst"))});

  EXPECT_THAT(output, Prints("yes\nyes\nyes\n"));
  EXPECT_THAT(output.err, HasSubstr("passing over Documentation/infiniband/index.rst"));
}

TEST_F(SlowReach, ChangedCrcRebuildsItsUsers) {
  // The CRC is of the first declaration. To hide the header's changes it without a change there.
  const std::string text = source_text("net/rds/recv.c");
  const std::string patch = diff_of(
      "net/rds/recv.c", text,
      "#define rds_inc_put hidden\n" +
          replace_all(text, "void rds_inc_put(struct rds_incoming *inc)",
                      "#undef rds_inc_put\nvoid rds_inc_put(struct rds_incoming *const inc)"));

  EXPECT_THAT(in_guest("modprobe -a rds_rdma rds_tcp", {"--stock", "--patch", write("rds", patch)}),
              FailsSaying(0, "--allow-abi-change: rds_rdma, rds_tcp"));
}

TEST_F(SlowReach, StockBuildsOnlyWhatThePatchReaches) {
  ASSERT_THAT(
      lab({"build", "--stock", "--patch",
           write("siw", marking("drivers/infiniband/sw/siw/siw_cq.c")), "-o", folder / "out"}),
      ExitsWith(0));

  EXPECT_THAT(files_below(folder / "out"), ElementsAre("siw.ko"));
}

TEST_F(LabReach, FileGetsFlagsOfItsOwn) {
  const std::string siw = "drivers/infiniband/sw/siw/siw_cq.c";
  Build build{.kernel = {"6.1"},
              .series = {.stock = true},
              .file_flags = {{siw, "-Dsiw_cq_flush=renamed"}}};
  Builder builder({build});

  EXPECT_THAT(error_of([&] { builder.module_set(build); }), HasSubstr("\"siw_cq_flush\""));
  build.file_flags = {{"net/core/dev.c", "-O0"}};
  EXPECT_THAT(error_of([&] { builder.module_set(build); }),
              HasSubstr("no module is built from it"));
}

TEST_F(SlowReach, RemovedExportFailsTheBuildAndAbiNamesItsUser) {
  const fs::path patch =
      write("gone", replacing("net/rds/recv.c", "EXPORT_SYMBOL_GPL(rds_inc_put);\n", ""));

  EXPECT_THAT(lab({"build", "--stock", "--patch", patch, "-o", folder / "out"}),
              FailsSaying(kExitLabError, "rds_rdma (rds_inc_put)"));
  EXPECT_THAT(lab({"abi", "--stock", "--patch", patch}).out,
              HasSubstr("  rds_rdma (rds_inc_put)\n"));
}

TEST_F(LabReach, PatchOfNothingThatIsBuiltIsRefused) {
  EXPECT_THAT(in_guest("true", {"--patch", write("arm", marking("arch/arm64/kernel/setup.c"))}),
              FailsSaying(kExitLabError, "builds nothing from arch/arm64/kernel/setup.c"));
}

TEST_F(LabReach, PatchThatIsBuiltOnlyInPartIsRefused) {
  const std::string built = marking("drivers/infiniband/sw/siw/siw_cq.c");
  // Debian's configuration lacks the driver, and no Makefile names the other file.
  for (const std::string file :
       {"drivers/infiniband/hw/erdma/erdma_cq.c", "drivers/infiniband/sw/rxe/unlisted.c"}) {
    const std::string rest = contains(file, "unlisted")
                                 ? "--- /dev/null\n+++ b/" + file + "\n@@ -0,0 +1 @@\n+broken\n"
                                 : marking(file);

    EXPECT_THAT(in_guest("true", {"--stock", "--patch", write("both", built + rest)}),
                FailsSaying(kExitLabError, "builds nothing from " + file));
  }
}

TEST_F(SlowReach, PartThatIsNotBuiltMayBeAllowed) {
  const fs::path patch = write("both", marking("drivers/infiniband/sw/siw/siw_cq.c") +
                                           marking("drivers/infiniband/hw/erdma/erdma_cq.c"));

  EXPECT_THAT(
      in_guest("modinfo siw | grep ^mended:", {"--stock", "--allow-unbuilt", "--patch", patch}),
      FailsSaying(0, "builds nothing from drivers/infiniband/hw/erdma/erdma_cq.c"));
}

TEST_F(LabReach, HeaderOfHardwareDriversAloneIsCompiledWithThem) {
  EXPECT_THAT(reach_of({"include/uapi/rdma/ocrdma-abi.h"}).modules,
              ElementsAre("drivers/infiniband/hw/ocrdma/ocrdma"));
}

TEST_F(LabReach, DriverOfANewOptionThatStaysOffIsRefused) {
  const Reach reach = reach_of_diff(
      replacing("net/rds/Kconfig", "config RDS_TCP\n",
                "config RDS_NEW\n\ttristate \"new\"\n\tdepends on BROKEN\n\nconfig RDS_TCP\n") +
      replacing("net/rds/Makefile", "obj-$(CONFIG_RDS_TCP)",
                "obj-$(CONFIG_RDS_NEW) += new.o\nobj-$(CONFIG_RDS_TCP)") +
      "--- /dev/null\n+++ b/net/rds/new.c\n@@ -0,0 +1 @@\n+broken\n");

  // The kernel that is built for the option has the same configuration as this one.
  EXPECT_THAT(error_of([&] { check_built(reach, {}, "6.1"); }),
              HasSubstr("builds nothing from net/rds/new.c"));
}

TEST_F(SlowReach, CollisionNamesTheOptionThatCuresIt) {
  // The user's own version of a line that one of our extras changes
  for (const Patch& ours : all_patches()) {
    if (ours.series != "extras" ||
        state_of(ours, rdma_source_of("6.1")).state != PatchState::kMissing)
      continue;
    const UserPatch twin = read_patches({ours.file}).at(0);
    EXPECT_THAT(in_guest("true", {"--patch", write("twin", twin.diff())}),
                FailsSaying(kExitLabError, "--without " + ours.name));
    return;
  }
  FAIL() << "no extra applies";
}

using SlowRebuild = WithFolder;

TEST_F(SlowReach, FoldersWithOddMakefilesBuildAndLoad) {
  const std::map<std::string, std::string> files = {
      {"ocrdma", "drivers/infiniband/hw/ocrdma/ocrdma_ah.c"},
      {"rdmavt", "drivers/infiniband/sw/rdmavt/cq.c"},
      {"nvmet", "drivers/nvme/target/core.c"},
      {"rds_rdma", "net/rds/ib.c"},
      {"rpcrdma", "net/sunrpc/xprtrdma/verbs.c"},
      {"smc", "net/smc/smc_ib.c"}};
  for (const char* kernel : {"6.1", "6.12"}) {
    std::string patch, script;
    for (const auto& [module, file] : files) {
      patch += marking(file, "mended", kernel);
      script += fmt::format("modprobe {0}; modinfo {0} | grep ^mended:; ", module);
    }
    EXPECT_THAT(in_guest(script, {"-k", kernel, "--patch", write("many", patch)}), ExitsWith(0))
        << kernel;
  }
}

TEST_F(SlowRebuild, BuiltInCodeAndANewOptionGoThroughAKernelBuild) {
  const std::string kconfig = source_text("net/Kconfig", "5.10");
  const std::string code = source_text("net/core/dev.c", "5.10");
  const std::string patch =
      diff_of("net/Kconfig", kconfig, kconfig + "config MENDED\n\tbool \"mended\"\n") +
      diff_of("net/core/dev.c", code,
              code +
                  "#ifdef CONFIG_MENDED\nstatic int mended;\ncore_param(mended, mended, int, "
                  "0444);\n#endif\n");

  const Output output = lab({"prove", "-k", "5.10", "--stock", "--patch", write("fix", patch), "--",
                             "test", "-e", "/sys/module/kernel/parameters/mended"});
  EXPECT_THAT(output, FailsSaying(0, "so this takes a kernel build"));
  EXPECT_THAT(output.out, HasSubstr("Outcome: proven"));
}

TEST_F(SlowRebuild, DebiansKernelIsBuiltAgainWithItsUpperLayers) {
  const std::string code = source_text("net/core/dev.c");
  const fs::path patch = write(
      "fix", diff_of("net/core/dev.c", code,
                     code + "static int mended = 7;\ncore_param(mended, mended, int, 0444);\n"));

  EXPECT_THAT(in_guest("modprobe -a ib_srp nvme_rdma; cat /sys/module/kernel/parameters/mended",
                       {"--patch", patch}),
              Prints("7\n"));
}

}  // namespace
}  // namespace rdmalab
