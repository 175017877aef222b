// SPDX-License-Identifier: GPL-2.0
// Building the module set, and refusing to.

#include <nlohmann/json.hpp>

#include "host/tool.h"
#include "modules/build.h"

namespace rdmalab {
namespace {

using LabBuild = WithFolder;
using testing::ElementsAre;

Output script(const std::string& name, const Strings& arguments) {
  Command command{{install::data("tools/modules/" + name)}};
  append(command.argv, arguments);
  return capture(command);
}

using SlowBuild = LabBuild;

TEST_F(LabBuild, BadInputIsRefusedWithTheNextStep) {
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{"run", "-k", "nine", "--", "true"}, "unknown kernel \"nine\"; choose 6.1, 6.12"},
      {{"run", "-k", folder, "--", "true"}, "is not a Linux source tree"},
      {{"run", "--fabric", "token-ring", "--", "true"}, "choose one of roce"},
      {{"run", "--device", "switchdev:513", "--", "true"}, "at most 512 ports"},
      {{"run", "--module", folder, "--", "true"}, "no Kbuild or Makefile"},
      {{"run", "--rw", folder / "none", "--", "true"}, "make it first"},
      {{"run", "--patch", folder / "none", "--", "true"}, "No such file"},
      {{"run", "--timeout", "-1", "--", "true"}, "--help"},
      {{"run", "--package", "../x", "--", "true"}, "not the name of a Debian package"},
      {{"run", "--memory", "1.5G", "--", "true"}, "from 256M"},
      {{"run", "--patch", "/proc/self/mem", "--", "true"},
       "cannot read /proc/self/mem: Input/output"},
      {{"run", "true"}, "a command goes after \"--\""},
      {{"run"}, "name a command"},
      {{"test", "--filter", "Nothing*"}, "no test matches"},
      {{"verify", "--base", "HEAD"}, "--base goes with -k"},
      {{"prove", "--base", "HEAD"}, "--base goes with -k"},
      {{"frobnicate"}, "--help"}};
  for (const auto& [arguments, message] : cases)
    EXPECT_THAT(lab(arguments), FailsSaying(kExitLabError, message));
}

TEST_F(LabBuild, MissingPackagesAreNamedInOneLine) {
  Command command = tool_command({"test", "-k", "5.10", "-k", "6.1"});
  command.env = {{"PATH", folder}, {"XDG_CACHE_HOME", scratch.path()}};

  EXPECT_THAT(capture(command),
              FailsSaying(kExitLabError,
                          "apt-get install --no-install-recommends " +
                              install::needs({"guest:" + host_architecture().debian}).at(0).debian +
                              " flex bison bc procps iputils-ping\n"));
}

TEST_F(LabBuild, SourceMustMatchTheHeaders) {
  EXPECT_THAT(script("build.sh", {kernel_named("6.1").headers, rdma_source_of("6.12"), folder}),
              FailsSaying(1, "get both from one version"));
}

TEST_F(LabBuild, StagingSparesAFolderThatIsInUse) {
  write("mine", "work");

  EXPECT_THAT(script("stage.sh", {rdma_source_of("6.1"), folder}),
              FailsSaying(1, "name an empty folder"));
  EXPECT_THAT(files_below(folder), ElementsAre("mine"));
}

TEST_F(LabBuild, WritesTheNineModules) {
  ASSERT_THAT(lab({"build", "-o", folder}), ExitsWith(0));

  EXPECT_THAT(files_below(folder),
              ElementsAre("ib_cm.ko", "ib_core.ko", "ib_umad.ko", "ib_uverbs.ko", "iw_cm.ko",
                          "rdma_cm.ko", "rdma_rxe.ko", "rdma_ucm.ko", "siw.ko"));
}

TEST_F(LabBuild, LeavesNoModuleOfAnEarlierBuildAndSparesOthers) {
  ASSERT_THAT(lab({"build", "-o", folder}), ExitsWith(0));
  write("mine.ko", "mine");

  EXPECT_THAT(lab({"build", "--stock", "-o", folder}),
              FailsSaying(0, "mine.ko is not from rdmalab"));

  EXPECT_THAT(files_below(folder), ElementsAre("mine.ko", "siw.ko"));
  write("ib_core.ko", "mine");
  EXPECT_THAT(lab({"build", "-o", folder}), FailsSaying(kExitLabError, "ib_core.ko is not from"));
  EXPECT_EQ(read_file(folder / "ib_core.ko"), "mine");
}

TEST_F(SlowBuild, UsersPatchRunsOrIsNamed) {
  const std::string diff =
      "--- a/drivers/infiniband/core/iwcm.c\r\n+++ b/drivers/infiniband/core/iwcm.c\r\n@@ -60,1 "
      "+60,1 @@\r\n"
      "-MODULE_DESCRIPTION(\"iWARP CM\");\r\n+MODULE_DESCRIPTION(\"mine\");\r\n";
  const std::string show = "modinfo -F description iw_cm";

  EXPECT_THAT(
      in_guest(show, {"--patch", write("bad.patch", replace_all(diff, "iWARP", "no such"))}),
      FailsSaying(kExitLabError, "bad.patch does not apply"));
  EXPECT_THAT(in_guest(show, {"--patch", write("good.patch", diff)}), Prints("mine\n"));
  EXPECT_THAT(in_guest(show), Prints("iWARP CM\n"));
}

void expect_two_exports_added(const char* kernel) {
  const Output output = lab({"abi", "-k", kernel});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out,
              HasSubstr("added: 2\n  ib_core_calls_filter\n  rdma_set_service_level\nexports "
                        "removed: 0\nexports changed: 0\n"));
}

TEST_F(LabBuild, AddsTwoExportsAndChangesNone) {
  expect_two_exports_added("6.1");
}

TEST_F(SlowBuild, AddsTwoExportsToALaterKernelAndChangesNone) {
  expect_two_exports_added("6.12");
}

TEST_F(SlowBuild, WithoutTheShimTheBuildFailsAndAbiNamesTheVictims) {
  EXPECT_THAT(lab({"build", "--without", "core-client-filter-abi", "-o", folder}),
              FailsSaying(kExitLabError, "ib_register_client"));

  const Output output =
      lab({"abi", "--without", "core-client-filter-abi", "--allow-abi-change", "--json"});

  ASSERT_THAT(output, ExitsWith(kExitFailed));
  const auto report = nlohmann::json::parse(output.out);
  Strings refused;
  for (const auto& victim : report["refused"].items()) refused.push_back(victim.key());
  EXPECT_THAT(refused, ElementsAre("ib_ipoib", "ib_srp", "ib_srpt", "nvme_rdma", "nvmet_rdma",
                                   "rds_rdma", "smc"));
}

TEST(SetKey, TellsEqualKernelsOfATreeAndOfItsBaseApart) {
  const Kernel tree = kernel_named("6.1");
  Kernel base = tree;
  base.lineage += "-base";
  const Build plain{{tree.name}};

  EXPECT_NE(plain.key(tree), plain.key(base));
}

TEST_F(SlowBuild, FullDiskLeavesACacheThatWorks) {
  if (capture({{"unshare", "-rm", "true"}}).status != 0)
    GTEST_SKIP() << "no user namespace in which to mount a small disk";
  kernel_named("6.1");
  fs::create_directory(scratch.path() / "small");

  const Output output = capture({{"unshare", "-rm", "sh", "-ec", R"(
      mount -t tmpfs -o size=12m tmpfs "$XDG_CACHE_HOME"; mkdir "$XDG_CACHE_HOME/rdmalab"; ln -s "$1" "$XDG_CACHE_HOME/rdmalab/kernels"
      "$0" build --stock -o "$2" || echo "status $?"
      mount -o remount,size=1g "$XDG_CACHE_HOME"; "$0" build --stock -o "$2" > /dev/null)",
                                  tool(), Cache().root() / "kernels", folder},
                                 {{"XDG_CACHE_HOME", scratch.path() / "small"}}});

  EXPECT_THAT(output, Prints("status 125\n"));
  EXPECT_THAT(output.err, HasSubstr("Free some space"));
  EXPECT_TRUE(fs::exists(folder / "siw.ko"));
}

}  // namespace
}  // namespace rdmalab
