// SPDX-License-Identifier: GPL-2.0
// Guests of another architecture than the host's.

#include "base/json.h"
#include "host/tool.h"
#include "kernel/versions.h"

namespace rdmalab {
namespace {

const Architecture& foreign() {
  return kArm64.is_foreign() ? kArm64 : kAmd64;
}

Output abroad(Strings arguments) {
  arguments.insert(arguments.begin() + 1, {"--arch", foreign().debian});
  return lab(arguments);
}

using LabForeign = WithFolder;
using SlowForeign = WithFolder;
using SlowPages = WithFolder;

TEST_F(LabForeign, WhatIsOfAnotherArchitectureIsRefused) {
  fs::create_directories(folder / "bin");
  fs::create_directories(folder / "usr/lib" / foreign().triplet());
  const std::string advice = "pass --arch " + foreign().debian;

  EXPECT_THAT(lab({"verify", "--arch", "vax"}), FailsSaying(kExitLabError, "has amd64 and arm64"));
  EXPECT_THAT(abroad({"abi", "-k", "running"}), FailsSaying(kExitLabError, "leave out --arch"));
  EXPECT_THAT(lab({"run", "--root", folder, "--", "true"}), FailsSaying(kExitLabError, advice));
  EXPECT_THAT(
      error_of([] {
        check_architecture({{"CONFIG_" + foreign().option, "y"}}, host_architecture(), "it");
      }),
      HasSubstr(advice));
}

TEST_F(SlowForeign, HasTheFiveFeaturesOnThreeFabricsAndKeepsItsCrcs) {
  const Output verified = abroad({"verify", "--json"});

  ASSERT_THAT(verified, ExitsWith(0));
  const Json report = Json::parse(verified.out);
  EXPECT_THAT(report.value("release", ""), testing::EndsWith(foreign().debian));
  EXPECT_EQ(report["rows"].size(), 21U);
  EXPECT_THAT(abroad({"abi"}).out, HasSubstr("exports removed: 0\nexports changed: 0\n"));
}

TEST_F(SlowForeign, PassesOurTests) {
  expect_own_tests_pass({"--arch", foreign().debian});
}

TEST_F(SlowForeign, DumpDecodesAlikeOnBoth) {
  const std::string decode = "rdmalab res qp --json --from dump";
  for (const Architecture* maker : kArchitectures) {
    const Output saved =
        in_guest("rping -s & sleep 2; rping -c -a $RDMALAB_ADDR & sleep 2; rdma res show qp -r -j",
                 {"--arch", maker->debian});
    ASSERT_THAT(saved, ExitsWith(0));
    write("dump", saved.out);

    const Output decoded = in_guest(decode, {"--arch", "amd64"}, folder);

    EXPECT_GE(Json::parse(decoded.out)["objects"].size(), 3U);
    EXPECT_THAT(in_guest(decode, {"--arch", "arm64"}, folder), Prints(decoded.out));
  }
}

TEST_F(SlowForeign, OopsHasItsLine) {
  const Output output = in_guest("modprobe lab_fault fault=oops", {"--arch", "arm64"});

  EXPECT_THAT(output, FailsSaying(kExitKernelFault, "NULL pointer"));
  EXPECT_THAT(output.err,
              testing::ContainsRegex("pc : [^\n]*\\[lab_fault\\] at lab_fault.c:[1-9]"));
}

TEST_F(SlowForeign, ProvesAPatchAndBuildsAModule) {
  const fs::path patch = write("mine.diff",
                               "--- a/drivers/infiniband/sw/rxe/rxe.c\n"
                               "+++ b/drivers/infiniband/sw/rxe/rxe.c\n"
                               "@@ -12,0 +13 @@\n+MODULE_INFO(mine, \"yes\");\n");

  EXPECT_THAT(abroad({"prove", "--repeat", "1", "--patch", patch, "--module", module_with(""), "--",
                      "sh", "-c", "modinfo rdma_rxe | grep ^mine:"})
                  .out,
              HasSubstr("Outcome: proven"));
  ASSERT_THAT(abroad({"build", "-o", folder / "set"}), ExitsWith(0));
  EXPECT_THAT(output_of({{"modinfo", "-F", "vermagic", folder / "set/ib_core.ko"}}),
              HasSubstr(foreign().debian));
}

TEST_F(SlowForeign, TakesAnotherRoot) {
  EXPECT_THAT(
      in_guest("grep -o trixie /etc/os-release | uniq; hello; rdmalab clients >&2",
               {"--arch", foreign().debian, "--root", "debian:trixie", "--package", "hello"}),
      Prints("trixie\nHello, world!\n"));
}

TEST_F(SlowPages, PassesOurTestsWithLargePages) {
  Cache cache;
  const Strings kernel = {
      "--arch",   "arm64",
      "-k",       choose_version(available_kernels(cache, kArm64), "6.1").version,
      "--config", write("pages", "CONFIG_ARM64_64K_PAGES=y\n")};

  EXPECT_THAT(in_guest("getconf PAGESIZE", kernel), Prints("65536\n"));
  expect_own_tests_pass(kernel);
}

}  // namespace
}  // namespace rdmalab
