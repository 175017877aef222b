// SPDX-License-Identifier: GPL-2.0
// What the tool reads of guests and of Debian, on recorded text.

#include <random>

#include "base/codec.h"
#include "host/tool.h"
#include "kernel/architecture.h"
#include "kernel/kbuild.h"
#include "live/clients.h"
#include "modules/abi.h"
#include "suite/blktests.h"
#include "suite/gtest.h"
#include "suite/kunit.h"
#include "suite/program.h"
#include "vm/arguments.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;

TEST(Protocol, MessagesSurviveAnyCutting) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    Strings arguments(random() % 4);
    for (std::string& text : arguments) text.assign(random() % 20, static_cast<char>(random()));
    const std::string data(random() % 20, static_cast<char>(random()));
    const std::string bytes = protocol::encode({protocol::Run{"/", true, {}, arguments}, data});
    const size_t cut = random() % bytes.size();

    std::string stream = bytes.substr(0, cut);
    ASSERT_FALSE(protocol::decode(stream));
    stream += bytes.substr(cut) + "x";
    const protocol::Message message = protocol::decode(stream).value_or(protocol::Message());
    ASSERT_EQ(std::get<protocol::Run>(message.body).arguments, arguments);
    ASSERT_EQ(message.data, data);
    ASSERT_EQ(stream, "x");
  }
}

TEST(Gtest, SuccessTakesBothTheReportAndTheStatus) {
  const std::string ok = R"({"testsuites": [{"name": "A", "testsuite": [
      {"name": "B", "result": "COMPLETED", "timestamp": "2026-01-01T10:00:00Z"}]}]})";

  EXPECT_EQ(gtest_result("A.B", ok, "", 0).verdict, Verdict::kPassed);
  EXPECT_EQ(gtest_result("A.B", ok, "", 139).verdict, Verdict::kFailed);
  EXPECT_EQ(gtest_result("A.C", ok, "", 0).verdict, Verdict::kFailed);
  EXPECT_EQ(gtest_result("A.B", "", "[       OK ] A.B (1 ms)\n", 0).verdict, Verdict::kFailed);
  EXPECT_EQ(gtest_result("A.B", replace_all(ok, "2026", "1970"), "", 0).verdict, Verdict::kSkipped);
}

TEST(ResultLines, NoneIsDropped) {
  const Results results = parse_results(R"({"name": "a", "seen": "x\ty", "wanted": "x"}
                                           {"name": "b", "unit": "ms", "value": 1.5})");

  ASSERT_EQ(results.size(), 2U);
  EXPECT_EQ(std::pair(results[0].verdict, results[0].seen),
            std::pair(Verdict::kFailed, std::string("x\ty")));
  EXPECT_EQ(results[1].value, 1.5);
  for (const char* line : {"a\tb\tc", "{}", R"({"name": "a", "value": "many"})"})
    EXPECT_THAT(error_of([&] { parse_results(line); }), HasSubstr("no result")) << line;
}

TEST(Text, InUtf16IsRefusedByItsName) {
  const ScratchFolder scratch;
  for (const char* mark : {"\xff\xfe", "\xfe\xff"}) {
    write_file(scratch.path() / "wide", mark);
    EXPECT_THAT(error_of([&] { read_input(scratch.path() / "wide", 2); }),
                HasSubstr("/wide is in UTF-16; save it as UTF-8"));
  }
}

TEST(Text, IsUtf8AsEditorsSaveIt) {
  EXPECT_EQ(as_plain_text("\xef\xbb\xbf\xe2\x82\xac\r\nb\rc"), "\xe2\x82\xac\nb\nc");
  EXPECT_EQ(as_plain_text("caf\xe9"), "caf\xe9");
  EXPECT_EQ(printable("\xe2\x82\xac\x1b\xe9\t"), "\xe2\x82\xac??\t");
}

TEST(Ktap, GivesEachCaseItsOwnResult) {
  const Results results =
      parse_ktap({"K.s.a", "K.s.b", "K.s.c", "K.s.d", "K.s.e"}, {{0, "    # Subtest: s"},
                                                                 {1, "    ok 1 a"},
                                                                 {2, "    # b: EXPECTATION FAILED"},
                                                                 {3, "    not ok 2 b"},
                                                                 {4, "    ok 3 c # SKIP no way"},
                                                                 {5, "WARNING: CPU: 0", true},
                                                                 {6, "    ok 4 - d"}});

  ASSERT_EQ(results.size(), 5U);
  EXPECT_EQ(results[0].verdict, Verdict::kPassed);
  EXPECT_THAT(results[1].detail, HasSubstr("EXPECTATION FAILED"));
  EXPECT_EQ(std::pair(results[2].verdict, results[2].detail),
            std::pair(Verdict::kSkipped, std::string("no way")));
  EXPECT_EQ(std::pair(results[3].verdict, results[3].kernel_fault()),
            std::pair(Verdict::kFailed, true));
  EXPECT_EQ(results[4].verdict, Verdict::kFailed);
  EXPECT_TRUE(results[1].is_witness());
  EXPECT_FALSE(results[4].is_witness());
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
        "Package: linux-headers-6.1.0-{0}-{2}\nVersion: {1}\nDepends: linux-kbuild-6.1 (>= 1), "
        "gcc\n\n"
        "Package: linux-image-6.1.0-{0}-{2}\nVersion: {1}\n\nPackage: linux-kbuild-6.1\nVersion: "
        "{1}\n\n",
        abi, version, host_architecture().debian);
  }

  Strings chosen;
  for (const Package& package :
       choose_kernel_packages(parse_packages(archive), "6.1", host_architecture()))
    chosen.push_back(replace_all(package.name, "arm64", "amd64") + "=" + package.version);

  EXPECT_THAT(chosen,
              ElementsAre("linux-headers-6.1.0-10-amd64=6.1.100-1", "linux-source-6.1=6.1.100-1",
                          "linux-image-6.1.0-10-amd64=6.1.100-1", "linux-kbuild-6.1=6.1.100-1"));
  EXPECT_THAT(error_of([&] {
                choose_kernel_packages(parse_packages(archive), "6.12", host_architecture());
              }),
              HasSubstr("no Linux 6.12"));
}

TEST(Debian, TakesNewerKbuildToolsButNoOlder) {
  const auto with_tools = [](const char* version) {
    const std::string flavour = "6.1.0-9-" + host_architecture().debian;
    return choose_kernel_packages({{"linux-headers-" + flavour, "6.1.99-1", {"linux-kbuild-6.1"}},
                                   {"linux-image-" + flavour, "6.1.99-1"},
                                   {"linux-source-6.1", "6.1.99-1"},
                                   {"linux-kbuild-6.1", version}},
                                  "6.1", host_architecture());
  };

  EXPECT_EQ(with_tools("6.1.100-1").back().version, "6.1.100-1");
  EXPECT_THAT(error_of([&] { with_tools("6.1.98-1"); }), HasSubstr("no Linux 6.1"));
}

TEST(Debian, TakesThePartsOfAnImageThatIsSplit) {
  const std::string release = "7.2.1-" + host_architecture().debian;
  const std::vector<Package> offered = {
      {"linux-headers-" + release, "1", {"linux-base-" + release}},
      {"linux-source-7.2", "1"},
      {"linux-image-" + release, "1", {"linux-base-" + release, "linux-binary-" + release, "kmod"}},
      {"linux-base-" + release, "1"},
      {"linux-binary-" + release, "1"}};

  EXPECT_EQ(each(choose_kernel_packages(offered, "7.2", host_architecture()), &Package::name),
            each(offered, &Package::name));
}

TEST(Debian, RefusesAnImageThatIsNone) {
  EXPECT_THAT(error_of([] { kAmd64.unpack_image(std::string(4096, 'x')); }),
              HasSubstr("not an x86 bzImage"));
}

TEST(Config, NamesWhatIsMissing) {
  const Config own = parse_config("CONFIG_A=y\r\n# CONFIG_B is not set\r\nCONFIG_C=y\r\n");

  EXPECT_THAT(
      missing_options(own,
                      {{"CONFIG_A", "y"}, {"CONFIG_B", "y"}, {"CONFIG_C", "m"}, {"CONFIG_D", "n"}}),
      ElementsAre("CONFIG_B=y", "CONFIG_C=m"));
}

TEST(Debian, VersionsAreInDpkgsOrder) {
  std::vector<Package> packages = {
      {"a", "6.12-1~bpo12+1"}, {"a", "6.12~rc7-1"}, {"a", "6.12-1"}, {"a", "1:5-1"}};

  sort_newest_first(packages);

  EXPECT_THAT(each(packages, &Package::version),
              ElementsAre("1:5-1", "6.12-1", "6.12-1~bpo12+1", "6.12~rc7-1"));
}

// "test --list" checks the options of a guest, and boots none.
Output with_options(Strings options) {
  options.insert(options.begin(), {"test", "--list"});
  return lab(options);
}

TEST(LabOptions, MemoryHasUnitsAndLimits) {
  EXPECT_THAT(
      in_guest("awk '/MemTotal/ { print int($2 / 1e6) }' /proc/meminfo", {"--memory", "3G"}),
      Prints("3\n"));
  EXPECT_THAT(with_options({"--memory", "512"}), ExitsWith(0));
  for (const char* bad : {"1.5G", "-1G", "64M", "1T", "18014398509481985G"})
    EXPECT_THAT(with_options({std::string("--memory=") + bad}),
                FailsSaying(kExitLabError, "from 256M"));
}

TEST(Options, DevicesAreRefusedWithTheReason) {
  EXPECT_THAT(with_options({"--device", "switchdev:512", "--device",
                            " switchdev:254 , ib,no-kverbs,name=a1,fail-qp=2\r\n"}),
              ExitsWith(0));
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
    EXPECT_THAT(with_options({"--device", bad.first}), FailsSaying(kExitLabError, bad.second));
  EXPECT_THAT(with_options(Strings(33, "--device=eth")), FailsSaying(kExitLabError, "32 devices"));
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
  EXPECT_THAT(names({"raw-dumps"}, true), ElementsAre("core-raw-dumps", "core-raw-dumps-abi",
                                                      "rxe-raw-dumps", "siw-raw-dumps"));
  EXPECT_THAT(error_of([&] { names({"raw"}, false); }), HasSubstr("raw-dumps"));
}

TEST(Abi, SortsExportsAndSaysWhenCrcsMislead) {
  const AbiReport report = compare_exports({{"gone", 1}, {"kept", 2}, {"moved", 3}},
                                           {{"kept", 2}, {"moved", 4}, {"new", 5}}, {});
  const auto caveat = [](const char* config) {
    const ScratchFolder scratch;
    write_file(scratch.path() / "config", config);
    return compare_exports({}, {}, scratch.path() / "config").caveat;
  };

  EXPECT_EQ(std::tuple(report.added, report.removed, report.changed, report.caveat),
            std::tuple(Strings{"new"}, Strings{"gone"}, Strings{"moved"}, ""));
  EXPECT_EQ(caveat("CONFIG_MODVERSIONS=y\n"), "");
  EXPECT_THAT(caveat("# CONFIG_MODVERSIONS is not set\n"), HasSubstr("no modversions"));
  EXPECT_THAT(caveat("CONFIG_MODVERSIONS=y\nCONFIG_GENDWARFKSYMS=y\n"), HasSubstr("DWARF"));
}

TEST(Options, ThoseThatContradictEachOtherAreRefused) {
  for (const char* line :
       {"abi --from a --patch b", "abi --from a --stock", "build --stock --without siw-raw-dumps",
        "load --status --from a", "load --from a --ksrc b", "test --list --json",
        "run --gdb --timeout 5 -- true", "prove --gdb --guests 2 -- true",
        "test --soak 1 --guests 2"})
    EXPECT_THAT(lab(words(line)), FailsSaying(kExitLabError, " excludes ")) << line;
  EXPECT_THAT(with_options({"--guests", "2", "--fabric", "ib"}),
              FailsSaying(kExitLabError, "by Ethernet"));
}

TEST(Blktests, TestMustPassUnderEachCondition) {
  const auto verdict = [](const std::string& output, int status = 0) {
    return blktests_result(output, status).verdict;
  };
  const std::string passed = "nvme/002 (tr=rdma) (a) [passed]\n",
                    skipped = "nvme/002 (b) [not run]\n    no target\n";

  EXPECT_EQ(verdict(passed + skipped), Verdict::kPassed);
  EXPECT_EQ(verdict(passed + "nvme/002 (b) [failed]\n"), Verdict::kFailed);
  EXPECT_EQ(verdict(passed, 1), Verdict::kFailed);
  EXPECT_EQ(blktests_result(skipped, 0).detail, "no target");
  EXPECT_EQ(verdict(""), Verdict::kSkipped);
}

TEST(Arguments, UsersTakeThePlaceOfOursAndOnlyAnEmulatedKernelLacksCmpxchg16b) {
  const Sharing none{};
  const auto line = [&](const Machine& machine) {
    return words(kernel_arguments(machine, {kAmd64, none, ""}));
  };
  const Strings given = line({.arguments = {"randmaps", "panic=5"}});

  EXPECT_THAT(line({}), testing::IsSupersetOf({"norandmaps", "panic=-1", "clearcpuid=141"}));
  EXPECT_THAT(given, testing::Contains("panic=5"));
  EXPECT_THAT(given, testing::Each(testing::AllOf(Not("norandmaps"), Not("panic=-1"))));
  EXPECT_THAT(line({.accelerator = Accelerator::kKvm}), testing::Each(Not("clearcpuid=141")));
}

}  // namespace
}  // namespace rdmalab
