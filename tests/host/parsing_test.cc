// SPDX-License-Identifier: GPL-2.0
// What the tool reads of guests and of Debian, on recorded text.

#include <random>

#include "commands/lab.h"
#include "host/tool.h"
#include "inspect/clients.h"
#include "kernel/config.h"
#include "kernel/debian.h"
#include "kernel/image.h"
#include "modules/abi.h"
#include "modules/series.h"
#include "testing/parse.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;

TEST(Console, KnowsTheFirstLineOfEachKindOfReport) {
  for (const char* line :
       {"[    4.1] WARNING: CPU: 0 PID: 9 at mm/slub.c:1 f+0x1/0x2",
        "[    4.1][  T99] BUG: KASAN: slab-use-after-free in f+0x1/0x2",
        "WARNING: possible circular locking dependency detected",
        "[ 10.5] UBSAN: shift-out-of-bounds in a.c:1:2", "[ 10.5] Kernel panic - not syncing: why",
        "[ 10.5] int3: 0000 [#1] PREEMPT SMP NOPTI", "[ 10.5] divide error: 0000 [#1] SMP",
        "[ 10.5] INFO: task kworker/0:1:9 blocked for more than 120 seconds."}) {
    EXPECT_TRUE(is_fault(line)) << line;
  }
  for (const char* line : {"[    1.0] mine: DEBUG: all is well", "[    1.0] [drm] WARNING: no",
                           "[    1.0] mine: attempt [#1]", "", "["}) {
    EXPECT_FALSE(is_fault(line)) << line;
  }
}

TEST(Console, KeepsAFaultThatComesInPiecesThroughAFlood) {
  Console console;
  console.feed("[ 1.0] quiet\r\n[ 2.0] WARN");
  console.feed("ING: here\r\n[ 2.1] trace\r\n[ 3.0] rdmalab-mark 7\r\n");
  for (int i = 0; i < 100'000; ++i) console.feed("noise\n");

  const std::string fault = console.take_fault().value_or("");

  EXPECT_THAT(fault, testing::StartsWith("[ 2.0] WARNING: here\n[ 2.1] trace\nnoise"));
  EXPECT_LT(fault.size(), 10'000U);
  EXPECT_EQ(console.mark(), "rdmalab-mark 7");
  EXPECT_EQ(console.take_fault(), std::nullopt);
}

TEST(Protocol, MessagesSurviveAnyCutting) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Strings fields(random() % 4);
    for (std::string& field : fields) field.assign(random() % 20, static_cast<char>(random()));
    const std::string bytes = protocol::encode({protocol::Type::kRun, fields});
    const size_t cut = random() % bytes.size();

    std::string stream = bytes.substr(0, cut);
    ASSERT_FALSE(protocol::decode(stream));
    stream += bytes.substr(cut) + "x";
    ASSERT_EQ(protocol::decode(stream)->fields, fields);
    ASSERT_EQ(stream, "x");
  }
}

TEST(Gtest, ListLeavesOutDisabledTestsAndComments) {
  EXPECT_THAT(parse_gtest_list("Running main() from gmock_main.cc\nA.\n  One\n  DISABLED_Two\nB.\n "
                               " Three/roce  # GetParam() = 1\n"),
              ElementsAre("A.One", "B.Three/roce"));
}

TEST(Gtest, SuccessTakesBothTheLineAndTheStatus) {
  const std::string ok = "[ RUN      ] A.B\n[       OK ] A.B (1 ms)\n";

  EXPECT_EQ(parse_gtest_run("A.B", ok, 0).verdict, Verdict::kPassed);
  EXPECT_EQ(parse_gtest_run("A.B", ok, 139).verdict, Verdict::kFailed);
  EXPECT_EQ(parse_gtest_run("A.B", "[ RUN      ] A.B\n", 0).verdict, Verdict::kFailed);
}

TEST(Ktap, GivesEachCaseItsOwnResult) {
  const TestResults results =
      parse_ktap({"K.s.a", "K.s.b", "K.s.c", "K.s.d", "K.s.e"},
                 "[ 1.0]     # Subtest: s\n[ 1.1]     ok 1 a\n"
                 "[ 1.2]     # b: EXPECTATION FAILED\n[ 1.3]     not ok 2 b\n"
                 "[ 1.4]     ok 3 c # SKIP no way\n"
                 "[ 1.5] WARNING: CPU: 0\n[ 1.6]     ok 4 - d\n");

  ASSERT_EQ(results.size(), 5U);
  EXPECT_EQ(results[0].verdict, Verdict::kPassed);
  EXPECT_THAT(results[1].detail, HasSubstr("EXPECTATION FAILED"));
  EXPECT_EQ(std::pair(results[2].verdict, results[2].detail),
            std::pair(Verdict::kSkipped, std::string("no way")));
  EXPECT_EQ(std::pair(results[3].verdict, results[3].kernel_fault),
            std::pair(Verdict::kFailed, true));
  EXPECT_EQ(results[4].verdict, Verdict::kFailed);
}

TEST(Filter, WorksAsGoogleTests) {
  EXPECT_TRUE(matches_filter("X*:A.*/roce", "A.B/roce"));
  EXPECT_TRUE(matches_filter("-X*", "A.B"));
  EXPECT_FALSE(matches_filter("A*-*.B", "A.B"));
  EXPECT_FALSE(matches_filter("A", "A.B"));
}

TEST(Debian, TakesTheNewestKernelThatHasAllItsPackages) {
  std::string archive =
      "Package: linux-source-6.1\nVersion: 6.1.99-1\n\nPackage: linux-source-6.1\nVersion: "
      "6.1.100-1\n\n";
  for (const auto& [abi, version] : {std::pair("9", "6.1.99-1"),
                                     {"10", "6.1.100-1"},
                                     {"10-rt", "6.1.100-1"},
                                     {"11", "6.1.101-1"}}) {
    archive += fmt::format(
        "Package: linux-headers-6.1.0-{0}-amd64\nVersion: {1}\nDepends: linux-kbuild-6.1 (>= 1), "
        "gcc\n\n"
        "Package: linux-image-6.1.0-{0}-amd64\nVersion: {1}\n\nPackage: linux-kbuild-6.1\nVersion: "
        "{1}\n\n",
        abi, version);
  }

  Strings chosen;
  for (const Package& package : choose_kernel_packages(parse_packages(archive), "6.1"))
    chosen.push_back(package.name + "=" + package.version);

  EXPECT_THAT(chosen,
              ElementsAre("linux-headers-6.1.0-10-amd64=6.1.100-1", "linux-source-6.1=6.1.100-1",
                          "linux-image-6.1.0-10-amd64=6.1.100-1", "linux-kbuild-6.1=6.1.100-1"));
  EXPECT_THAT(error_of([&] { choose_kernel_packages(parse_packages(archive), "6.12"); }),
              HasSubstr("no Linux 6.12"));
}

TEST(Debian, RefusesAnImageThatIsNone) {
  EXPECT_THAT(error_of([] { extract_vmlinux(std::string(4096, 'x')); }),
              HasSubstr("not an x86 bzImage"));
}

TEST(Config, NamesWhatIsMissing) {
  const Config own = parse_config(
      "\xef\xbb\xbf"
      "CONFIG_A=y\r\n# CONFIG_B is not set\r\nCONFIG_C=y\r\n");

  EXPECT_THAT(
      missing_options(own,
                      {{"CONFIG_A", "y"}, {"CONFIG_B", "y"}, {"CONFIG_C", "m"}, {"CONFIG_D", "n"}}),
      ElementsAre("CONFIG_B=y", "CONFIG_C=m"));
}

TEST(Options, MemoryHasUnitsAndLimits) {
  EXPECT_EQ(parse_memory("3G"), 3072U);
  EXPECT_EQ(parse_memory("512"), 512U);
  for (const char* bad : {"", "1.5G", "-1G", "64M", "1T", "18014398509481985G"}) {
    EXPECT_THAT(error_of([&] { parse_memory(bad); }), HasSubstr("from 256M")) << bad;
  }
}

TEST(Options, ShapesAreRefusedWithTheReason) {
  EXPECT_EQ(
      error_of([] {
        check_shapes({"switchdev:512", " switchdev:254 , ib,no-kverbs,name=a1,fail-qp=2\r\n"});
      }),
      "no error");
  const std::map<std::string, std::string> reasons = {{"switchdev:513", "at most 512 ports"},
                                                      {"eth:4294967297", "at most 512 ports"},
                                                      {"switchdev:255,roce", "above 255"},
                                                      {"roce:0", "from 1 up"},
                                                      {"roce:x", "from 1 up"},
                                                      {"rocky", "an item is"},
                                                      {"", "an item is"},
                                                      {"ib,", "an item is"},
                                                      {"ib eth", "commas"},
                                                      {"no-kverbs", "at least one port"},
                                                      {"ib,name=a%d", "a name is"},
                                                      {"ib,fail-cq=0", "from 1 to"}};
  for (const auto& bad : reasons)
    EXPECT_THAT(error_of([&] { check_shapes({bad.first}); }), HasSubstr(bad.second)) << bad.first;
  EXPECT_THAT(error_of([] { check_shapes(Strings(33, "eth")); }), HasSubstr("32 devices"));
}

TEST(Clients, TableHasDevicesDownAndClientsAcross) {
  EXPECT_THAT(
      clients_table(parse_clients(
          "2\tb\tcm\tfailed\t-12\n1\ta\\011z\tcm\tskipped\t0\n1\ta\\011z\tsa\tattached\t0\n")),
      ElementsAre(Strings{"device", "cm", "sa"}, Strings{"a\tz", "skipped", "attached"},
                  Strings{"b", "failed ENOMEM", "-"}));
}

TEST(Series, FeatureBringsWhatItNeeds) {
  const auto names = [](const Strings& features, bool shim) {
    Strings all;
    for (const Patch& patch : patches_for(features, shim)) all.push_back(patch.name);
    return all;
  };

  EXPECT_THAT(names({"cm-skip"}, false), ElementsAre("core-client-filter", "cm-skip-devices"));
  EXPECT_THAT(names({"sa-filter"}, true),
              ElementsAre("core-client-filter", "core-client-filter-abi", "sa-filter"));
  EXPECT_THAT(names({"raw-dumps"}, true), ElementsAre("rxe-raw-dumps", "siw-raw-dumps"));
  EXPECT_THAT(error_of([&] { names({"raw"}, false); }), HasSubstr("raw-dumps"));
}

TEST(Abi, SortsExportsAndSaysWhenCrcsMislead) {
  const AbiReport report = compare_exports({{"gone", 1}, {"kept", 2}, {"moved", 3}},
                                           {{"kept", 2}, {"moved", 4}, {"new", 5}});

  EXPECT_EQ(std::tuple(report.added, report.removed, report.changed),
            std::tuple(Strings{"new"}, Strings{"gone"}, Strings{"moved"}));
  EXPECT_EQ(abi_caveat("CONFIG_MODVERSIONS=y\n"), "");
  EXPECT_THAT(abi_caveat("# CONFIG_MODVERSIONS is not set\n"), HasSubstr("no modversions"));
  EXPECT_THAT(abi_caveat("CONFIG_MODVERSIONS=y\nCONFIG_GENDWARFKSYMS=y\n"), HasSubstr("DWARF"));
}

}  // namespace
}  // namespace rdmalab
