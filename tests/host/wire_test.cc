// SPDX-License-Identifier: GPL-2.0
// Two guests, and the frames between them.

#include <set>

#include "host/tool.h"
#include "lib/frames.h"

namespace rdmalab {
namespace {

using namespace std::string_literals;
using namespace test;
using testing::ElementsAre;
using testing::IsSupersetOf;

constexpr unsigned kActive = 129;
constexpr unsigned kPassive = 130;

class LabWire : public WithFolder {
 protected:
  Output in_both(const std::string& script, const Strings& options = {}) const {
    return in_guest(script, paired(options), install::data("examples"));
  }

  Output with_perftest(const std::string& script) const {
    return in_parallel_guest(script, paired({}), install::data("examples"));
  }

  // The lines that both print, in the order of the alphabet.
  std::string peers(const std::string& arguments, const Strings& options = {}) const {
    const Output output = in_both(
        fmt::format("'{}' {}", (tool().parent_path() / "peer").string(), arguments), options);
    EXPECT_THAT(output, ExitsWith(0));
    Strings seen = lines(output.out);
    std::ranges::sort(seen);
    return join(seen, ", ");
  }

  // A file's header has 24 bytes, and a frame's 16, with its length in the third word.
  std::vector<RoceFrame> frames() {
    capture_ = read_file(folder / "frames");
    EXPECT_EQ(capture_.substr(0, 4), "\xd4\xc3\xb2\xa1");
    std::vector<RoceFrame> all;
    uint32_t length = 0;
    for (size_t at = 24; at + 16 <= capture_.size(); at += 16 + length) {
      std::memcpy(&length, &capture_[at + 8], sizeof(length));
      if (const auto frame = parse_roce(std::string_view(capture_).substr(at + 16, length)))
        all.push_back(*frame);
    }
    return all;
  }

  // Of what `sender` sent, apart from management.
  std::set<int> priorities(unsigned sender) { return collect(sender, &RoceFrame::priority); }
  std::set<unsigned> opcodes(unsigned sender) { return collect(sender, &RoceFrame::opcode); }

 private:
  Strings paired(Strings options) const {
    append(options, {"--guests", "2", "--timeout", "300", "--pcap", folder / "frames"});
    return options;
  }

  template <typename Value>
  std::set<Value> collect(unsigned sender, Value RoceFrame::*member) {
    std::set<Value> values;
    for (const RoceFrame& frame : frames()) {
      if (frame.sender == sender && !frame.is_management()) values.insert(frame.*member);
    }
    return values;
  }

  std::string capture_;
};

using SlowWire = LabWire;

TEST_F(LabWire, EachGuestKnowsItsRankAndPeerAndHasNoOtherLink) {
  const Output output = in_both(
      "ping -c1 -w30 $RDMALAB_PEER_ADDR > /dev/null; "
      "echo $RDMALAB_RANK $RDMALAB_ADDR $RDMALAB_PEER_ADDR $(ls /sys/class/net; ip route show "
      "default)");

  EXPECT_THAT(lines(output.out), testing::UnorderedElementsAre("0 192.0.2.1 192.0.2.2 lab0 lo",
                                                               "1 192.0.2.2 192.0.2.1 lab0 lo"));
}

TEST_F(SlowWire, EitherGuestsFailureIsTheVerdictAndEndsTheOther) {
  EXPECT_THAT(in_both("[ $RDMALAB_RANK = 0 ] || exit 9; sleep 1000"), ExitsWith(9));
  EXPECT_THAT(in_both("[ $RDMALAB_RANK = 0 ] || modprobe lab_fault fault=warn"),
              FailsSaying(kExitKernelFault, "guest of rank 1"));
  EXPECT_THAT(in_both("true", {"--fabric", "ib"}), FailsSaying(kExitLabError, "by Ethernet"));
  EXPECT_THAT(in_guest("true", {"--pcap", folder / "x"}), FailsSaying(kExitLabError, "--guests 2"));
}

TEST_F(LabWire, TestPassesOnlyIfItDoesInBothGuests) {
  const fs::path program =
      write("t",
            "#!/bin/sh\nping -c1 -w30 $RDMALAB_PEER_ADDR >&2 && echo ok 1 both\n"
            "[ $RDMALAB_RANK = 0 ] || printf 'not '; echo ok 2 one\n");
  fs::permissions(program, fs::perms::owner_all);

  const Output output = lab({"test", "--guests", "2", "--suite", program});

  EXPECT_THAT(output, ExitsWith(kExitFailed));
  EXPECT_THAT(output.out, HasSubstr("t.both  passed\nt.one   FAILED\n"));
}

TEST_F(SlowWire, EveryKindOfFrameCarriesTheSlBetweenKernels) {
  for (const Strings& kernels :
       {Strings{"--peer-kernel", "6.12"}, {"-k", "6.12", "--peer-kernel", "6.1"}}) {
    EXPECT_EQ(peers("rc vlan sl 13", kernels), "active 13, passive 13");

    EXPECT_THAT(opcodes(kActive), IsSupersetOf({kSendOnly, kReadRequest, kAcknowledge}));
    EXPECT_THAT(opcodes(kPassive), IsSupersetOf({kSendOnly, kReadResponseOnly, kAcknowledge}));
    EXPECT_THAT(priorities(kActive), ElementsAre(5));
    EXPECT_THAT(priorities(kPassive), ElementsAre(5));

    EXPECT_EQ(peers("ud vlan sl 14", kernels), "completion 6");
    EXPECT_THAT(opcodes(kActive), ElementsAre(kDatagram));
    EXPECT_THAT(priorities(kActive), ElementsAre(6));
  }
}

TEST_F(LabWire, UntaggedDatagramReportsZero) {
  EXPECT_EQ(peers("ud plain sl 6"), "completion 0");
  EXPECT_THAT(priorities(1), ElementsAre(-1));
}

TEST_F(SlowWire, StockPeerTalksToPatchedAndSendsAsEver) {
  EXPECT_EQ(peers("rc vlan sl 3", {"--peer-stock"}), "active 3, passive 0");
  EXPECT_THAT(priorities(kActive), ElementsAre(3));
  EXPECT_THAT(priorities(kPassive), ElementsAre(0));

  // Stock has no setter, but derives the SL 6 from this TOS.
  EXPECT_EQ(peers("rc vlan tos 16", {"--stock", "--peer-patched"}), "active 0, passive 6");
  EXPECT_THAT(priorities(kActive), ElementsAre(0));
  EXPECT_THAT(priorities(kPassive), ElementsAre(6));
}

TEST_F(SlowWire, WithNothingSetFramesAreAsOnStock) {
  const auto conversation = [&](const Strings& options) {
    peers("rc vlan", options);
    std::set<std::tuple<unsigned, int, unsigned, size_t>> kinds;
    for (const RoceFrame& frame : frames())
      kinds.emplace(frame.sender, frame.priority, frame.opcode, frame.payload.size());
    return kinds;
  };

  const auto stock = conversation({"--stock"});

  EXPECT_GE(stock.size(), 8U);
  EXPECT_EQ(conversation({}), stock);
}

TEST_F(SlowWire, SlOnSiwIsHarmlessToAnyPeer) {
  // The EtherType and TOS of the frame with the MPA request, and that request's header.
  const auto request = [&](const std::string& arguments, Strings options) {
    append(options, {"--fabric", "iwarp"});
    EXPECT_THAT(peers(arguments, options), testing::StartsWith("active 0, passive"));
    const std::string all = read_file(folder / "frames");
    const size_t at = all.find("MPA ID Req Frame");
    return all.substr(all.rfind("\x08\x00\x45"s, at), 4) + all.substr(at, 24);
  };

  const std::string without = request("rc plain", {"--peer-stock"});

  EXPECT_EQ(request("rc plain sl 3", {"--peer-stock"}), without);
  EXPECT_EQ(request("rc plain sl 3", {"--peer-kernel", "6.12"}), without);
}

TEST_F(SlowWire, RejectDataDependsOnTheActiveSideAlone) {
  const std::vector<std::pair<Strings, bool>> mixes = {
      {{"--peer-stock"}, true},
      {{"--stock", "--peer-patched"}, false},
      {{"--peer-kernel", "6.12"}, true},
      {{"-k", "6.12", "--peer-kernel", "6.1"}, true}};
  for (auto [options, patched] : mixes) {
    EXPECT_EQ(peers("reject plain", options), "busy in 148");
    append(options, {"--fabric", "iwarp"});
    EXPECT_EQ(peers("reject plain", options), patched ? "busy in 4" : "NULL");
  }
}

TEST_F(SlowWire, MapPutsUnmodifiedNvmeAndPerftestOnTheirSls) {
  const Output output = with_perftest(R"(. ./nvme.sh
    if [ $RDMALAB_RANK = 1 ]; then
      add_vlan 192.0.2.130; serve_disk 192.0.2.130; exec ib_write_bw -d rxe0 -R -F -n 5 > /dev/null
    fi
    add_vlan 192.0.2.129; map_service_levels '4420=3 18515=5'; attach_disk 192.0.2.130 192.0.2.129
    yes storage | head -c 256K > /tmp/data
    dd if=/tmp/data of=/dev/nvme0n1 bs=64K oflag=direct status=none
    dd if=/dev/nvme0n1 bs=64K count=4 iflag=direct status=none | cmp - /tmp/data
    until ib_write_bw -d rxe0 -R -F -n 5 192.0.2.130 > /dev/null; do sleep 0.5; done)");
  ASSERT_THAT(output, ExitsWith(0));

  std::map<std::pair<unsigned, int>, size_t> bytes;
  for (const RoceFrame& frame : frames()) {
    if (!frame.is_management()) bytes[{frame.sender, frame.priority}] += frame.payload.size();
    if (contains(frame.payload, "storage\nstorage")) {
      ASSERT_EQ(frame.priority, 3);
    }
  }
  EXPECT_GT((bytes[{kActive, 3}]), 256U << 10);
  EXPECT_GT((bytes[{kPassive, 3}]), 256U << 10);
  EXPECT_GT((bytes[{kActive, 5}]), 5U << 16);
  EXPECT_THAT(priorities(kPassive), ElementsAre(3, 5));
}

// How much faster is for the manual to record, and no test's business.
TEST_F(SlowWire, IsolationExampleReportsBothCases) {
  const Output output = with_perftest("./storage-isolation.sh 10");

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(
      output.out,
      testing::ContainsRegex("shared SL( +[1-9][0-9]*\\.[0-9]){2}\nown SL( +[0-9]+\\.[0-9]){2}\n"));
  EXPECT_THAT(priorities(kActive), ElementsAre(0, 3));
}

}  // namespace
}  // namespace rdmalab
