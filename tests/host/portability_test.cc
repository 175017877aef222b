// SPDX-License-Identifier: GPL-2.0
// Our patches on kernels that the other tests do not boot.

#include <rdma/rdma_netlink.h>

#include "base/json.h"
#include "host/git_tree.h"
#include "kernel/versions.h"
#include "modules/builder.h"
#include "series/series.h"

namespace rdmalab {
namespace {

TEST(OldSeries, HasUpstreamsNetlinkNumbers) {
  const std::map<std::string, int> numbers = {{"CMD_RES_QP_GET_RAW", RDMA_NLDEV_CMD_RES_QP_GET_RAW},
                                              {"CMD_RES_CQ_GET_RAW", RDMA_NLDEV_CMD_RES_CQ_GET_RAW},
                                              {"CMD_RES_MR_GET_RAW", RDMA_NLDEV_CMD_RES_MR_GET_RAW},
                                              {"ATTR_RES_RAW", RDMA_NLDEV_ATTR_RES_RAW}};

  for (const char* variant : {"core-raw-dumps.patch", "core-raw-dumps.old1.patch"}) {
    const std::string patch = read_file(install::data("drivers/patches/old") / variant);
    for (const auto& [name, number] : numbers)
      EXPECT_THAT(patch, HasSubstr(fmt::format("+\tRDMA_NLDEV_{} = {},", name, number)));
  }
}

// GNU patch would take the rest of such a file for a comment.
TEST(OurPatches, HaveNoHunkWithWrongCounts) {
  const fs::path folder = install::data("drivers/patches");
  for (const fs::path& file : files_below(folder)) {
    if (file.extension() != ".patch") continue;
    EXPECT_THAT(capture({{"git", "apply", "--numstat", folder / file}}), ExitsWith(0)) << file;
  }
}

class LabPortability : public WithFolder {
 protected:
  void expect_series_applies(const fs::path& source) const {
    const fs::path stage = folder / "applied";
    ASSERT_THAT(capture({{install::data("tools/modules/stage.sh"), source, stage}}), ExitsWith(0));
    for (const Patch& patch : all_patches()) {
      const bool needless = state_of(patch, source).state == PatchState::kNeedless;
      EXPECT_EQ(state_of(patch, stage).state,
                needless ? PatchState::kNeedless : PatchState::kPresent)
          << patch.name;
      EXPECT_EQ(contains(words(read_file(stage / "applied")), patch.name), !needless) << patch.name;
    }
  }

  // Of the kernel itself, only the headers are made.
  void expect_set_compiles(const DebianKernel& spec) const {
    Cache cache;
    const fs::path source = debian_source(cache, spec, spec.version),
                   tree = scratch.path() / "tree";
    expect_series_applies(source);
    Step step("preparing Linux " + spec.version, scratch.path() / "log");
    unpack_source(step, source.parent_path() / kTarball, tree, {"--exclude=*/drivers/gpu/*.[ch]"});
    configure_kernel(step, {host_architecture(), tree, tree}, {}, {"small"}, {"base"}, {});
    run_kconfig(step, {host_architecture(), tree, tree}, {"modules_prepare"});
    write_file(tree / "Module.symvers", "");

    const Output build =
        capture({{install::data("tools/modules/build.sh"), tree, tree, scratch.path() / "stage",
                  "-s", "KBUILD_MODPOST_WARN=1", "KCFLAGS=-Werror"},
                 {{"LAB", "1"}}});

    ASSERT_THAT(build, ExitsWith(0));
    EXPECT_TRUE(fs::exists(scratch.path() / "stage/drivers/infiniband/sw/rxe/rxe_raw.o"));
    EXPECT_TRUE(fs::exists(scratch.path() / "stage/lab/rdmasim/rdmasim.ko"));
  }

  static std::vector<DebianKernel> available() {
    Cache cache;
    return available_kernels(cache, host_architecture());
  }
};

using SlowPortability = LabPortability;

TEST_F(SlowPortability, SetCompilesOnDebiansOldestKernel) {
  const std::vector<DebianKernel> all = available();
  const auto oldest = std::ranges::find(all, "5.10", &DebianKernel::series);
  if (oldest == all.end()) GTEST_SKIP() << "the mirror has no Linux 5.10";

  expect_set_compiles(*oldest);
}

TEST_F(SlowPortability, SetCompilesOnDebiansNewestKernel) {
  expect_set_compiles(available().at(0));
}

TEST_F(LabPortability, SeriesAppliesToTheKernelsThatAreBooted) {
  for (const char* name : {"6.1", "6.12"}) expect_series_applies(rdma_source_of(name));
}

// Those of "make check-all TREES=...".
class SlowGivenTree : public WithGitTree, public testing::WithParamInterface<std::string> {
 protected:
  const fs::path tree = fs::absolute(GetParam());
};

TEST_P(SlowGivenTree, HasTheFiveFeaturesAndKeepsItsCrcs) {
  const Output verified = lab({"verify", "-k", tree, "--json"});

  ASSERT_THAT(verified, ExitsWith(0));
  std::set<std::string> features;
  const Json report = Json::parse(verified.out);
  for (const Json& row : report["rows"]) features.insert(row.value("feature", ""));
  EXPECT_EQ(features.size(), 5U);
  EXPECT_THAT(lab({"abi", "-k", tree}).out, HasSubstr("exports removed: 0\nexports changed: 0\n"));
}

TEST_P(SlowGivenTree, PassesOurTests) {
  expect_own_tests_pass({"-k", tree, "--timeout", "1200"});
}

TEST_P(SlowGivenTree, TakesABackportThatCompiles) {
  copy_rdma_folders(tree);
  Builder builder({{.kernel = {tree}}});
  const Kernel& kernel = builder.kernel({tree});

  ASSERT_THAT(backport(), ExitsWith(0));

  EXPECT_THAT(read_file(folder / "include/rdma/ib_verbs.h"),
              testing::AllOf(HasSubstr("(*fill_res_qp_entry_raw)"), Not(HasSubstr("ib_raw_ops"))));
  EXPECT_THAT(capture({{install::data("tools/modules/build.sh"), kernel.headers, folder,
                        scratch.path() / "stage", "-s"},
                       {{"SERIES", ""}, {"ALLOW_ABI_CHANGE", "1"}}}),
              ExitsWith(0));
}

INSTANTIATE_TEST_SUITE_P(Slow, SlowGivenTree, testing::ValuesIn(words(environment("TREES"))));
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(SlowGivenTree);

}  // namespace
}  // namespace rdmalab
