// SPDX-License-Identifier: GPL-2.0
// Topology files, and the options of the InfiniBand fabric.

#include <random>

#include "fabric/topology.h"
#include "host/tool.h"

namespace rdmalab {
namespace {

using testing::ContainsRegex;

// Two switches with two cables between them, an adapter on both, and one with an idle port.
constexpr const char* kSaved = R"(#
# Topology file: generated on Fri Dec 25 12:00:00 2026
#

Non-Chassis Nodes

vendid=0x2c9
devid=0xc738
sysimgguid=0xa000
switchguid=0xa000(a000)
Switch	36 "S-000000000000a000"		# "leaf #1; it's $odd" enhanced port 0 lid 3 lmc 0
[1]	"H-000000000000c000"[1](c001) 		# "alpha HCA-1" lid 1 4xFDR
[35][ext 3]	"S-000000000000b000"[1]		# "leaf 2" lid 4 4xFDR
[36]	"S-000000000000b000"[2]		# "leaf 2" lid 4 4xFDR

switchguid=0xb000(b000)
Switch	8 "S-000000000000b000"		# "leaf 2" base port 0 lid 4 lmc 0
[1]	"S-000000000000a000"[35][ext 3]
[2]	"S-000000000000a000"[36]
[7]	"H-000000000000c000"[2](c002)
[8]	"H-000000000000d000"[2](d002)

sysimgguid=0xc003
caguid=0xc000
Ca	2 "H-000000000000c000"		# "alpha HCA-1"
[1](c001) 	"S-000000000000a000"[1]		# lid 1 lmc 0 "leaf 1" lid 3 4xFDR
[2](c002) 	"S-000000000000b000"[7]		# lid 2 lmc 0 "leaf 2" lid 4 4xFDR

caguid=0xd000
Ca	2 "H-000000000000d000"		# "beta"
[2](d002) 	"S-000000000000b000"[8]
)";

std::string outline(std::string_view text) {
  const Topology topology = parse_topology("file", text);
  Strings parts;
  for (const Topology::Node& node : topology.nodes) {
    parts.push_back(fmt::format("{} {:x} {:x} {:x} {}", node.name, node.guid, node.port_guid,
                                node.system_guid, node.description));
  }
  for (const auto& [one, other, kind] : topology.links)
    parts.push_back(fmt::format("{}-{}", one, other));
  return join(parts, "\n");
}

std::string complaint(const std::string& from, const std::string& to) {
  return error_of([&] { outline(replace_all(kSaved, from, to)); });
}

TEST(TopologyFile, EachCabledAdapterPortIsADevice) {
  EXPECT_EQ(
      outline(kSaved),
      "sw0 a000 a000 a000 leaf #1; it's $odd\nsw1 b000 b000 b000 leaf 2\n"
      "hca0 c000 c001 c003 alpha HCA-1\nhca1 c002 c002 c003 alpha HCA-1\nhca2 d000 d002 d000 beta\n"
      "sw0:1-hca0:1\nsw0:35-sw1:1\nsw0:36-sw1:2\nsw1:7-hca1:1\nsw1:8-hca2:1");
}

TEST(TopologyFile, ReadsAsPeopleSaveIt) {
  std::string wide = "\xff\xfe";
  for (const char c : std::string(kSaved)) wide += {c, '\0'};

  for (const std::string& text :
       {replace_all(kSaved, "\n", "\r\n"), replace_all(kSaved, "\n", "\r"),
        replace_all(kSaved, "\t", "    "), replace_all(kSaved, "\n", " \n  "),
        "\xef\xbb\xbf" + std::string(kSaved), trim(kSaved), wide}) {
    EXPECT_EQ(outline(text), outline(kSaved));
  }
}

TEST(TopologyFile, FaultGetsItsLineAndCause) {
  EXPECT_THAT(complaint("Switch\t8", "Switch\tmany"),
              HasSubstr("file:17: expected the count of ports"));
  EXPECT_THAT(complaint("Switch\t8", "Switch\t255"),
              HasSubstr("file:17: a node has 1 to 254 ports"));
  EXPECT_THAT(complaint("Switch\t8", "Switch\t7"), ContainsRegex("file:21: .* has no port 8"));
  EXPECT_THAT(complaint("b000\"[8]", "b000\"[9]"), ContainsRegex("file:31: .* has no port 9"));
  EXPECT_THAT(complaint("b000\"[8]", "b000\"[7]"), ContainsRegex("file:31: .* has another cable"));
  EXPECT_THAT(complaint("b000\"[8]", "e000\"[8]"), HasSubstr("file:31: no record describes"));
  EXPECT_THAT(complaint("b000\"[8]", "b000[8]"), HasSubstr("file:31: expected the name"));
  EXPECT_THAT(complaint("caguid=0xd000", "caguid=0xa000"),
              HasSubstr("file:30: another node has the GUID"));
  EXPECT_THAT(complaint("Non-Chassis Nodes", "SW 1 2"), HasSubstr("file:5: expected a line of"));
  EXPECT_THAT(complaint("Non-Chassis Nodes", "Switch 2 \"lone\""),
              HasSubstr("file:5: no cables lead"));
  EXPECT_THAT(error_of([] { outline("# nothing\n"); }), HasSubstr("describes no node"));
  EXPECT_THAT(error_of([] { star_topology(257, 10); }), HasSubstr("the limit is 256 adapters"));
  EXPECT_THAT(error_of([] { star_topology(2, 129); }), HasSubstr("the limit is 128 switches"));
}

TEST(TopologyFile, AnyDamageGivesATopologyOrAnErrorWithTheFilesName) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    std::string text = kSaved;
    text.replace(random() % text.size(), random() % 3, random() % 2, text[random() % text.size()]);
    if (round % 4 == 0) text.resize(random() % text.size());

    EXPECT_THAT(error_of([&] { outline(text); }),
                testing::AnyOf("no error", testing::StartsWith("file")))
        << text;
  }
}

using LabSubnet = WithFolder;

constexpr const char* kFarSide = R"(
  far() { ip netns exec $RDMALAB_NETNS2 "$@"; }
  listening() { until far rdma res show cm_id | grep -q LISTEN; do sleep 0.05; done; }
  words() { perfquery -X $(awk '/^sw0/ { print $4 }' /sys/kernel/debug/rdmasim_ib/nodes) 2 | sed -n "s/^XmtDataSL$1:\.*//p"; }
  [ $(cat /sys/class/infiniband/hca[01]/ports/1/gids/0 | sort -u | wc -l) = 2 ]
)";

TEST_F(LabSubnet, ReplaysATopologyThatIbnetdiscoverFindsAgain) {
  const Output output = in_guest("ping -c1 -w30 $RDMALAB_ADDR2 >&2; ibnetdiscover",
                                 {"--topology", write("saved", replace_all(kSaved, "\n", "\r\n"))});
  ASSERT_THAT(output, ExitsWith(0));

  const auto guids = [](const Topology& topology) {
    std::map<std::string, uint64_t> by_name;
    for (const Topology::Node& node : topology.nodes) by_name[node.name] = node.port_guid;
    const auto place = [&](const std::string& end) {
      return fmt::format("{:x}{}", by_name[end.substr(0, end.find(':'))],
                         end.substr(end.find(':')));
    };
    Strings cables;
    for (const auto& [one, other, kind] : topology.links)
      cables.push_back(std::min(place(one), place(other)) + std::max(place(one), place(other)));
    return cables;
  };
  EXPECT_THAT(guids(parse_topology("found", output.out)),
              testing::UnorderedElementsAreArray(guids(parse_topology("saved", kSaved))));
  EXPECT_THAT(output.out, HasSubstr("\"leaf #1; it's $odd\""));
}

TEST_F(LabSubnet, RefusesBeforeAnyLongWork) {
  EXPECT_THAT(in_guest("true", {"--topology", write("huge", std::string(5 << 20, '#'))}),
              FailsSaying(kExitLabError, "limit of 4 MiB"));
  EXPECT_THAT(in_guest("true", {"--topology", write("bad", "\n[1]")}),
              FailsSaying(kExitLabError, "bad:2: "));
  EXPECT_THAT(in_guest("true", {"--qos-policy", folder / "none"}),
              FailsSaying(kExitLabError, "none"));
  EXPECT_THAT(in_guest("true", {"--topology", write("good", kSaved), "--fabric", "roce"}),
              FailsSaying(kExitLabError, "--fabric ib"));
}

TEST_F(LabSubnet, ATopologyLeavesOutTheTestsOfOtherFabrics) {
  const std::string names = lab({"test", "--list", "--topology", write("saved", kSaved)}).out;

  EXPECT_THAT(names, HasSubstr("/ib\n"));
  EXPECT_THAT(names, Not(HasSubstr("/roce\n")));
}

TEST_F(LabSubnet, PassesConfigurationAndPolicyToOpensm) {
  const ScratchFolder plain;
  write_file(plain.path() / "partitions",
             "Default=0x7fff, ipoib : ALL=full ;\nMine=0x33 : ALL=full ;\n");
  write_file(
      plain.path() / "options",
      fmt::format(
          "\xef\xbb\xbfsm_priority 9\r\nguid 0x1234\r\npartition_config_file {}/partitions\r\n",
          plain.path().string()));
  const fs::path policy =
      write("policy", "qos-ulps\r\n  default : 0\r\n  any, service-id 0x77 : 6\r\nend-qos-ulps");

  const Output output =
      in_guest("sminfo; smpquery pkeys 1; saquery --src-to-dst 1:1 --service_id 0x77",
               {"--opensm-config", plain.path() / "options", "--qos-policy", policy});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, ContainsRegex("priority 9 .*0x8033.*sl\\.+0x6"));
  EXPECT_THAT(in_guest("true", {"--qos-policy", write("policy", "\nqos-ulps\n nonsense\n")}),
              FailsSaying(kExitLabError, "QoS Policy File (line 3"));
}

TEST_F(LabSubnet, StockToolsMoveDataAcrossTheSwitch) {
  const Output output =
      in_parallel_guest(kFarSide + std::string(R"(. ./nvme.sh
    far rping -s -a $RDMALAB_ADDR2 -C 3 -V & listening; rping -c -a $RDMALAB_ADDR2 -C 3 -V -v; wait
    far ib_write_bw -d $RDMALAB_DEV2 -F -n 20 > /dev/null &
    until far ss -lt | grep -q 18515; do sleep 0.05; done
    ib_write_bw -d $RDMALAB_DEV -F -n 20 -S 2 $RDMALAB_ADDR2; wait
    map_service_levels 18515=5
    far ib_write_bw -d $RDMALAB_DEV2 -R -F -n 30 > /dev/null & listening
    ib_write_bw -d $RDMALAB_DEV -R -F -n 30 $RDMALAB_ADDR2; wait
    [ $(words 2) -gt $((20 * 16384)) ]; [ $(words 5) -gt $((30 * 16384)) ])"),
                        {"--fabric", "ib", "--timeout", "200"}, install::data("examples"));

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, ContainsRegex("rdma-ping-2.*\n 65536 +20 .*\n 65536 +30 "));
}

TEST_F(LabSubnet, MapPutsUnmodifiedNvmeOnItsSl) {
  for (const char* kernel : {"6.1", "6.12"}) {
    const Output output =
        in_guest(kFarSide + std::string(R"(. ./nvme.sh
      far ip link set ib1 netns 1
      sysctl -qw net.ipv4.conf.all.accept_local=1 net.ipv4.conf.all.rp_filter=0 net.ipv4.conf.all.arp_ignore=1
      ip address add $RDMALAB_ADDR2/24 dev ib1; ip link set ib1 up
      map_service_levels 4420=3; serve_disk $RDMALAB_ADDR2; attach_disk $RDMALAB_ADDR2 $RDMALAB_ADDR
      head -c 1M /dev/urandom > /tmp/data
      dd if=/tmp/data of=/dev/nvme0n1 bs=128K oflag=direct status=none
      dd if=/dev/nvme0n1 bs=128K count=8 iflag=direct status=none | cmp - /tmp/data
      [ $(words 3) -gt 262144 ]; rdmalab res qp; rdmalab res mr --dev hca0)"),
                 {"--fabric", "ib", "--timeout", "200", "-k", kernel}, install::data("examples"));

    EXPECT_THAT(output, ExitsWith(0));
    EXPECT_THAT(output.out,
                ContainsRegex("hca0 [^\n]* RC +RTS +3 .*hca1 [^\n]* RC +RTS +3 .*fast-reg"));
  }
}

TEST_F(LabSubnet, QueryWithoutAnSlIsTheStockKernelsButForItsTransactionId) {
  const auto query = [](Strings options) {
    append(options, {"--fabric", "ib"});
    std::string bytes = in_guest(
                            "rping -c -a $RDMALAB_ADDR2 -C 1 >&2 || cat "
                            "/sys/kernel/debug/rdmasim_ib/last-path-query",
                            options)
                            .out;
    return bytes.size() == 256 ? bytes.replace(8, 8, 8, '\0') : bytes;
  };

  const std::string stock = query({"--stock"});

  ASSERT_EQ(stock.size(), 256U);
  EXPECT_EQ(stock.substr(56, 8), std::string("\0\0\0\0\x01\x06\x1c\x06", 8)) << "rping's port";
  EXPECT_EQ(query({}), stock);
}

TEST_F(LabSubnet, UnreliableConnectionCrossesAndIsCountedWhereItArrives) {
  EXPECT_THAT(in_guest(kFarSide + std::string(R"(
    far ibv_uc_pingpong -d $RDMALAB_DEV2 -e -c -n 10 -l 4 >&2 &
    until far ss -lt | grep -q 18515; do sleep 0.05; done
    ibv_uc_pingpong -d $RDMALAB_DEV -e -c -n 10 -l 4 $RDMALAB_ADDR2 >&2; wait $!
    [ $(words 4) -gt 10240 ]
    perfquery -S $(($(cat /sys/class/infiniband/hca1/ports/1/lid))) 1 |
      awk -F'[:.]+' '/^RcvDataSL/ && $2 > 10240 { print $1 }')"),
                       {"--fabric", "ib", "--timeout", "200"}),
              Prints("RcvDataSL4\n"));
}

using SlowSubnet = WithFolder;

// The CM waits for seconds before it asks again.
TEST_F(SlowSubnet, LostReqRepOrRtuStillConnects) {
  for (const std::string kind : {"req", "rep", "rtu"}) {
    EXPECT_THAT(in_guest(kFarSide + fmt::format(R"(cd /sys/kernel/debug/rdmasim_ib
      echo drop {0} 1 > faults; far rping -s -a $RDMALAB_ADDR2 -C 3 -V >&2 & listening
      rping -c -a $RDMALAB_ADDR2 -C 3 -V -v | grep -c rdma-ping; grep '^{0} ' faults | cut -d' ' -f4,5)",
                                                kind),
                         {"--fabric", "ib", "--timeout", "200"}),
                Prints("3\ndropped 1\n"))
        << kind;
  }
}

using DebugSubnet = WithFolder;

TEST_F(DebugSubnet, GoesAwayCleanlyWithAPacketHeldBack) {
  EXPECT_THAT(in_guest(R"(echo delay path-query 1 60000 > /sys/kernel/debug/rdmasim_ib/faults
      saquery -t 100 --src-to-dst 1:1 >&2 || true; pkill -KILL -x opensm
      until rmmod rdmasim_ib; do sleep 0.2; done; ls /sys/class/infiniband)",
                       {"-k", "6.12-debug", "--fabric", "ib", "--timeout", "200"}),
              Prints(""));
}

}  // namespace
}  // namespace rdmalab
