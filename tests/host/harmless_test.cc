// SPDX-License-Identifier: GPL-2.0
// Our modules must do no harm: to programs that ask for nothing, or among stock modules.

#include <regex>

#include "host/tool.h"

namespace rdmalab {
namespace {

// Documentation/differences.rst explains each under its name.
struct Difference {
  const char* name;
  const char* fabric;
  const char* stock;    // a regular expression for part of a line of the exchange
  const char* patched;  // what replaces that
};

constexpr std::array kIntended = {
    Difference{"A QP reports its SL", "roce", "(vlan rc: qp .*) sl=0", "$1 sl=3"},
    Difference{"A QP reports its SL", "roce", "(vlan tos: qp .*) sl=0", "$1 sl=6"},
    Difference{"A TOS sets the VLAN priority", "roce", "(vlan tos: frame .*priority)=3", "$1=6"},
    Difference{"A datagram reports its priority", "roce", "(vlan ud: received .*) sl=0", "$1 sl=3"},
    Difference{"A reject on siw is a refusal", "iwarp", "(reject: event \\w+REJECTED status)=-104",
               "$1=-111"}};

class LabHarmless : public WithFolder, public testing::WithParamInterface<const char*> {
 protected:
  static std::multiset<std::string> transcript(Strings options) {
    const bool pair = GetParam() != std::string("ib");
    append(options, {"--fabric", GetParam(), "--guests", pair ? "2" : "1", "--timeout", "200"});
    // Each end writes its lines at once, so that the other's do not cut into them.
    const Output output = in_guest(pair ? R"([ $RDMALAB_RANK = 0 ] && role=active || role=passive
                  ./exchange $role $RDMALAB_DEV $RDMALAB_ADDR $RDMALAB_PEER_ADDR > /tmp/seen
                  cat /tmp/seen >&$((RDMALAB_RANK + 1)))"
                                        : R"(nsenter --net=/run/netns/$RDMALAB_NETNS2 \
                    ./exchange passive $RDMALAB_DEV2 $RDMALAB_ADDR2 $RDMALAB_ADDR >&2 &
                  ./exchange active $RDMALAB_DEV $RDMALAB_ADDR $RDMALAB_ADDR2; wait $!)",
                                   options, tool().parent_path());
    EXPECT_THAT(output, ExitsWith(0));
    std::multiset<std::string> seen;
    for (const std::string& line : lines(output.out + output.err)) {
      if (!line.starts_with("rdmalab: ")) seen.insert(line);
    }
    return seen;
  }

  static void compare(const std::string& kernel) {
    const auto stock = transcript({"-k", kernel, "--stock"});
    const auto patched = transcript({"-k", kernel});

    Strings expected(stock.begin(), stock.end());
    for (const Difference& difference : kIntended) {
      if (difference.fabric != std::string(GetParam())) continue;
      const Strings before = expected;
      const std::regex pattern(difference.stock);
      for (std::string& line : expected)
        line = std::regex_replace(line, pattern, difference.patched);
      EXPECT_NE(expected, before) << "the exchange does not show: " << difference.name;
    }
    std::ranges::sort(expected);
    Strings lost;
    Strings gained;
    std::ranges::set_difference(expected, patched, std::back_inserter(lost));
    std::ranges::set_difference(patched, expected, std::back_inserter(gained));
    EXPECT_EQ(join(gained, "\n"), join(lost, "\n"));
    for (const char* kind : {"rc: frame", "rc: event", "rc: qp", "rc: cm_id", "errors: bind"})
      EXPECT_TRUE(contains(join(expected, "\n"), std::string("passive plain ") + kind)) << kind;
  }
};

TEST_P(LabHarmless, ProgramThatAsksForNothingSeesTheStockKernel) {
  compare("6.1");
}

using SlowHarmless = LabHarmless;

TEST_P(SlowHarmless, ProgramThatAsksForNothingSeesALaterStockKernel) {
  compare("6.12");
}

const auto kFabrics = testing::Values("roce", "iwarp", "ib");
const auto kByName = [](const auto& each) { return std::string(each.param); };
INSTANTIATE_TEST_SUITE_P(, LabHarmless, kFabrics, kByName);
INSTANTIATE_TEST_SUITE_P(, SlowHarmless, kFabrics, kByName);

TEST(Manual, ListsEachIntendedDifference) {
  const std::string manual = read_file(install::data("Documentation/differences.rst"));

  for (const Difference& difference : kIntended)
    EXPECT_TRUE(contains(manual, difference.name)) << difference.name;
}

class LabMix : public WithFolder {
 protected:
  void expect_every_mix_to_work_or_be_refused(const std::string& kernel) const {
    ASSERT_THAT(lab({"build", "-k", kernel, "--stock", "-o", folder}), ExitsWith(0));

    const Output output =
        in_guest(fmt::format("'{}' siw.ko", (tool().parent_path() / "mix").string()),
                 {"-k", kernel}, folder);

    ASSERT_THAT(output, ExitsWith(0));
    EXPECT_EQ(lines(output.out).size(), 18U);
    for (const std::string& line : lines(output.out)) {
      const std::string mix = line.substr(0, line.find(':'));
      const bool our_core = mix.starts_with("our") == mix.ends_with("ib_core");
      // Our rdma_ucm needs a function that only our rdma_cm exports.
      const bool refused = mix == "our rdma_ucm" || mix == "stock rdma_cm";
      EXPECT_EQ(line, fmt::format("{}: {}works{}", mix,
                                  refused ? "insmod refuses rdma_ucm, and the rest " : "",
                                  our_core ? "" : ", and refuses a filter with EOPNOTSUPP"));
    }
  }
};

using SlowMix = LabMix;

TEST_F(SlowMix, EachModuleAloneAmongTheOthersWorksOrIsRefused) {
  expect_every_mix_to_work_or_be_refused("6.1");
}

TEST_F(SlowMix, EachModuleAloneAmongTheOthersOfALaterKernel) {
  expect_every_mix_to_work_or_be_refused("6.12");
}

}  // namespace
}  // namespace rdmalab
