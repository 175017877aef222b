// SPDX-License-Identifier: GPL-2.0
// "--suite": executables, selftests, rdma-core's tests and blktests.

#include "base/json.h"
#include "host/patches.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;

class WithSuite : public WithFolder {
 protected:
  fs::path script(const fs::path& name, const std::string& body) const {
    fs::path file = write(name, "#!/bin/bash\n" + body + "\n");
    fs::permissions(file, fs::perms::owner_all);
    return file;
  }

  // Returns "NAME VERDICT" for each test, with "fault" for the verdict of one that drew a fault.
  Strings test(Strings arguments) {
    arguments.insert(arguments.begin(), {"test", "--json"});
    output = capture(tool_command(arguments, folder));
    if (output.out.empty()) return {output.err};
    const Json report = Json::parse(output.out);
    Strings rows;
    for (const Json& one : report["tests"]) {
      details[one["name"]] = one["detail"];
      rows.push_back(one.value("name", "") + " " +
                     (one["kernel_fault"] ? "fault" : one.value("verdict", "")));
    }
    return rows;
  }

  Output output;
  std::map<std::string, std::string> details;
};

using SuiteInput = WithSuite;
using LabSuite = WithSuite;

TEST_F(SuiteInput, IsRefusedWithItsCause) {
  write("plain/notes", "");
  script("unbuilt/check", "");
  write("unbuilt/tests/run_tests.py", "");
  write("unbuilt/src/discontiguous-io.cpp", "");
  for (const auto& [suite, cause] : std::map<std::string, std::string>{
           {"rdmacore", "no such file; name an executable, a folder of them, or workloads"},
           {"plain", "no file in it is executable"},
           {"plain/notes", "not executable"},
           {"blktests", "name your built checkout"},
           {"blktests=none", "no such folder"},
           {"blktests=plain", "no executable \"check\""},
           {"blktests=unbuilt", "it is not built"},
           {"rdma-core=plain", "no tests/run_tests.py"},
           {"rdma-core=unbuilt", "no build/python/pyverbs"},
           {"selftests=plain", "TEST_PROGS"}}) {
    EXPECT_THAT(capture(tool_command({"test", "--suite", suite}, folder)),
                FailsSaying(kExitLabError, cause));
  }
}

TEST_F(SuiteInput, PatchOfASelftestThatWouldNotRunIsRefused) {
  const fs::path patch =
      write("patch",
            "--- a/tools/testing/selftests/rdma/a.sh\n+++ b/tools/testing/selftests/rdma/a.sh\n"
            "@@ -1 +1 @@\n-true\n+false\n");

  EXPECT_THAT(lab({"test", "--suite", "selftests", "--patch", patch}),
              FailsSaying(kExitLabError, "the kernel's own copy would run"));
}

TEST_F(LabSuite, OneThatOnlySkipsIsNoPassBesideAnother) {
  script("t/passes", "true");
  script("t/skips", "exit 77");

  test({"--suite", "t/passes", "--suite", "t/skips"});
  EXPECT_THAT(output, FailsSaying(kExitLabError, "--suite t/skips tested nothing on 6.1"));
  test({"--suite", "t"});
  EXPECT_THAT(output, ExitsWith(0));
}

using SlowSuite = LabSuite;

TEST_F(SlowSuite, EachExecutableEndsAlone) {
  script("t/a-crash", "echo 1..2; echo ok 1 - first; modprobe lab_fault fault=panic");
  script("t/b-hang", "sleep 1000");
  script("t/c-remove", "rdma link del rxe0");
  script("t/d-pass", "test -e /sys/class/infiniband/rxe0");
  script("t/e-fail", "echo because; exit 3");
  script("t/f-skip", "echo no switch here; exit 77");
  script("t/g-short", "echo 1..2; echo ok 1 - only");
  script("t/h-late", "modprobe lab_fault fault=exit-warn");
  write("t/helper.sh", "exit 1");

  EXPECT_THAT(
      test({"--suite", "t", "--timeout", "8"}),
      ElementsAre("t/a-crash fault", "t/a-crash.first passed", "t/b-hang failed",
                  "t/c-remove passed", "t/d-pass passed", "t/e-fail failed", "t/f-skip skipped",
                  "t/g-short failed", "t/g-short.only passed", "t/h-late fault"));
  EXPECT_EQ(output.status, kExitKernelFault);
  EXPECT_THAT(details["t/b-hang"], HasSubstr("timed out"));
  EXPECT_EQ(details["t/e-fail"], "it ended with status 3\nbecause");
  EXPECT_EQ(details["t/f-skip"], "no switch here");
  EXPECT_THAT(details["t/g-short"], HasSubstr("it planned 2 tests, and ran 1"));
}

TEST_F(LabSuite, FaultGoesToTheTapTestDuringWhichItCame) {
  script("tap", R"(echo 1..4; echo ok 1 - before; modprobe lab_fault fault=warn; echo ok 2 - during
                   echo ok 3 - after; echo 'not ok 4 - wrong'; exit 1)");

  EXPECT_THAT(test({"--suite", "./tap"}), ElementsAre("tap.after passed", "tap.before passed",
                                                      "tap.during fault", "tap.wrong failed"));
  EXPECT_THAT(test({"--suite", "./tap", "--filter", "tap.after"}),
              ElementsAre("tap.after passed", "tap.during fault"));
}

TEST_F(SlowSuite, BaselineFailsOnlyOnWhatGotWorse) {
  script("tap", "echo not ok 1 - known; echo not ok 2 - fixed; echo ok 3 - good");
  test({"--suite", "./tap"});
  write("old.json", output.out);
  const auto again = [&](const std::string& third) {
    script("tap", "echo not ok 1 - known; echo ok 2 - fixed; echo '" + third + "'");
    return capture(tool_command({"test", "--suite", "./tap", "--baseline", "old.json"}, folder));
  };

  const Output better = again("ok 3 - good"), worse = again("ok 3 - good # SKIP gone");

  EXPECT_THAT(better, ExitsWith(0));
  EXPECT_THAT(better.out, HasSubstr("better on 6.1: tap.fixed (failed, now passed)"));
  EXPECT_THAT(worse, ExitsWith(kExitFailed));
  EXPECT_THAT(worse.out, HasSubstr("WORSE on 6.1: tap.good (passed, now skipped)"));
}

TEST_F(LabSuite, TestThatDiffersFromTheBaselineOnlyOnceIsFlaky) {
  script("tap",
         "echo ok 1 - steady; [ ! -e fails ] || { rm fails; echo -n 'not '; }; echo ok 2 - odd");
  test({"--suite", "./tap", "--rw", "."});
  write("old.json", output.out);
  write("fails", "");

  const Output again = capture(
      tool_command({"test", "--suite", "./tap", "--rw", ".", "--baseline", "old.json"}, folder));

  EXPECT_THAT(again, ExitsWith(0));
  EXPECT_THAT(again.out, HasSubstr("flaky on 6.1: tap.odd (passed, now failed)"));
}

TEST_F(SlowSuite, ProvesEachTestOfASuite) {
  script("tap", R"(modinfo rdma_rxe | grep -q ^mended || echo -n 'not '
                   echo ok 1 - bug; echo ok 2 - other; echo 'ok 3 - absent # SKIP why')");

  const Output proof =
      capture(tool_command({"prove", "--patch", write("fix.patch", marking(kRxeFile)), "--repeat",
                            "1", "--suite", "./tap"},
                           folder));

  EXPECT_THAT(proof, ExitsWith(0));
  EXPECT_THAT(proof.out, HasSubstr("tap.bug: proven"));
  EXPECT_THAT(proof.out, HasSubstr("tests that pass on both sides: 1\n  skipped tap.absent: why"));
}

TEST_F(LabSuite, ProgramThatIsNoGoogleTestNeverRunsOnTheHost) {
  script("q", "touch ran; exit 1");

  EXPECT_THAT(
      capture(tool_command({"test", "--program", "q"}, folder)),
      FailsSaying(kExitLabError, "not a GoogleTest program; to run it as it is, use --suite q"));
  EXPECT_FALSE(fs::exists(folder / "ran"));
}

TEST_F(LabSuite, FaultWhileAProgramListsItsTestsIsReported) {
  script("q", "modprobe lab_fault fault=warn");

  EXPECT_THAT(capture(tool_command({"test", "--program", "q"}, folder)),
              FailsSaying(kExitKernelFault, "the kernel reported a fault"));
}

TEST_F(SlowSuite, SelftestsFollowTheirMakefile) {
  write("rdma/Makefile", "TEST_PROGS := one.sh \\\n\ttwo.sh # three.sh\nTEST_FILES := lib.sh\n");
  write("rdma/lib.sh", "ksft_skip=4");
  write("rdma/one.sh", "rdma link add rxe0 type rxe netdev lab0");
  write("rdma/two.sh", ". ./lib.sh; echo no veth; exit $ksft_skip");

  EXPECT_THAT(test({"--suite", "selftests=rdma"}),
              ElementsAre("selftests/one.sh passed", "selftests/two.sh skipped"));
  EXPECT_THAT(test({"--suite", "selftests"}), ElementsAre("selftests/rdma skipped"));
  EXPECT_EQ(details["selftests/rdma"], "this kernel's source has no selftests/rdma");
  EXPECT_THAT(test({"--suite", "selftests=rdma", "--fabric", "iwarp"}),
              ElementsAre(HasSubstr("--suite selftests runs on roce, and not on iwarp")));
}

TEST_F(SlowSuite, RdmaCoresTestsRunOnEachFabric) {
  const std::string pd = "test_pd.PDTest.test_alloc_pd",
                    efa = "test_efadv.EfaQueryDeviceTest.test_efadv_query";

  EXPECT_THAT(test({"--suite", "rdma-core", "--filter", pd + ":" + efa + "/roce"}),
              ElementsAre(efa + "/roce skipped", pd + "/ib passed", pd + "/iwarp passed",
                          pd + "/mlx5 passed", pd + "/roce passed"));
  EXPECT_THAT(details[efa + "/roce"], HasSubstr("EFA"));
}

TEST_F(SlowSuite, RdmaCoresCmTestsRunOnSoftwareDevices) {
  const std::string sync = "test_rdmacm.CMTestCase.test_rdmacm_sync_traffic",
                    udp = "test_rdmacm.CMTestCase.test_rdmacm_async_udp_traffic";

  EXPECT_THAT(test({"--suite", "rdma-core", "--filter", sync + ":" + udp + "-*/ib:*/mlx5"}),
              ElementsAre(udp + "/iwarp skipped", udp + "/roce passed", sync + "/iwarp passed",
                          sync + "/roce passed"));
  EXPECT_THAT(details[udp + "/iwarp"], HasSubstr("iWARP has no datagram"));
}

TEST_F(SlowSuite, PythonTestOfACheckoutEndsAlone) {
  write("core/build/python/pyverbs/__init__.py", "OURS = True");
  write("core/tests/run_tests.py", "import unittest, cases\nunittest.main(module=cases)");
  write("core/tests/cases.py", R"(import os, pyverbs, random, time, unittest
class T(unittest.TestCase):
    def test_a(self): os.abort()
    def test_b(self): os.system("modprobe lab_fault fault=warn")
    def test_c(self): time.sleep(1000)
    def test_d(self): print("said"); self.fail("wrong")
    def test_e(self): self.skipTest("why")
    def test_f(self): assert pyverbs.OURS and random.random() == random.Random(self.id()).random()
)");

  EXPECT_THAT(test({"--suite", "rdma-core=core", "--fabric", "roce", "--timeout", "8"}),
              ElementsAre("cases.T.test_a/roce failed", "cases.T.test_b/roce fault",
                          "cases.T.test_c/roce failed", "cases.T.test_d/roce failed",
                          "cases.T.test_e/roce skipped", "cases.T.test_f/roce passed"));
  EXPECT_THAT(details["cases.T.test_a/roce"], HasSubstr("status 134"));
  EXPECT_THAT(details["cases.T.test_d/roce"], HasSubstr((folder / "core/tests/cases.py").string()));
  EXPECT_THAT(details["cases.T.test_d/roce"], testing::StartsWith("said"));
}

TEST_F(SlowSuite, PythonTestThatAGuestLacksIsAnError) {
  write("core/build/python/pyverbs/__init__.py", "");
  write("core/tests/run_tests.py", "import unittest, cases\nunittest.main(module=cases)");
  write("core/tests/cases.py", R"(import os, unittest
class T(unittest.TestCase):
    if os.environ["RDMALAB_FABRIC"] == "roce":
        def test_a(self): pass
)");

  EXPECT_THAT(test({"--suite", "rdma-core=core", "--filter", "*/roce:*/iwarp"}),
              ElementsAre("cases.T.test_a/iwarp error", "cases.T.test_a/roce passed"));
  EXPECT_EQ(output.status, kExitLabError);
}

TEST_F(SlowSuite, BlktestsGetsAMachine) {
  script("blk/check", R"sh(. "$2"; export OUTPUT=$4; mkdir -p "$OUTPUT"; said=$(. "tests/$5" 2>&1)
      case $? in 0) end=passed ;; 2) end='not run' ;; 3) exit 0 ;; *) end=failed ;; esac
      printf '%s (a test)\n%s (a test) [%s]\n    %s\n' "$5" "$5" "$end" "$said"; [ "$end" != failed ])sh");
  write("blk/config", "NVME_IMG_SIZE=5M TEST_DEVS=(/dev/sdz)");
  write("blk/tests/nvme/001", R"sh(set -ex
      [ "$NVMET_TRTYPES $NVME_IMG_SIZE ${#TEST_DEVS[@]}" = "rdma 5M 0" ]
      [ "$USE_RXE$RDMALAB_DEV" = 1rxe0 ] || [ "$USE_RXE$RDMALAB_DEV" = siw0 ]
      [[ $(uname -r) != *+* ]]; losetup -f
      grep -q ^CONFIG_INFINIBAND= "/boot/config-$(uname -r)"
      find "/lib/modules/$(uname -r)/kernel" -name 'siw.ko*' | grep .
      [ "$(df --output=fstype "$OUTPUT" | tail -1)" = ext4 ]
      touch /etc/multipath.conf /var/lib/mine; udevadm control --ping; type gawk fio nvme multipathd)sh");
  write("blk/tests/nvme/002", "exit 3");
  write("blk/tests/srp/001", "echo no target; exit 2");
  write("blk/tests/srp/002", "modprobe lab_fault fault=exit-warn; echo it differs; exit 1");
  write("blk/tests/loop/001", "exit 0");

  EXPECT_THAT(
      test({"-k", "6.12", "--suite", "blktests=blk", "--filter", "*/roce:nvme/001"}),
      ElementsAre("Teardown.srp/002/roce fault", "nvme/001/iwarp passed", "nvme/001/roce passed",
                  "nvme/002/roce skipped", "srp/001/roce skipped", "srp/002/roce failed"))
      << details["nvme/001/roce"];
  EXPECT_EQ(details["srp/001/roce"], "no target");
  EXPECT_THAT(details["srp/002/roce"], HasSubstr("it differs"));
  EXPECT_THAT(capture(tool_command(
                  {"test", "--suite", "blktests=blk", "--list", "--filter", "loop/*"}, folder)),
              Prints("loop/001/iwarp\nloop/001/roce\n"));
}

TEST_F(SlowSuite, RdmaCoresTestsLoseNothingToOurPatches) {
  // That one does not wait for its completions, and so fails by chance.
  const Strings suite = words("-k 6.1 -k 6.12 --suite rdma-core --filter *-*.test_resize_cq");
  Strings stock = suite, patched = suite;
  stock.emplace_back("--stock");
  test(stock);
  append(patched, {"--baseline", write("stock.json", output.out)});

  test(patched);

  ASSERT_THAT(output, ExitsWith(0));
  EXPECT_GT(Json::parse(output.out)["passed"], 300);
}

}  // namespace
}  // namespace rdmalab
