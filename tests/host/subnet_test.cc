// SPDX-License-Identifier: GPL-2.0
// The options of the InfiniBand fabric.

#include <sys/stat.h>

#include "fabric/shapes.h"
#include "host/saved_topology.h"
#include "host/tool.h"

namespace rdmalab {
namespace {

using testing::ContainsRegex;

using LabSubnet = WithFolder;

constexpr const char* kFarSide = R"(
  far() { ip netns exec $RDMALAB_NETNS2 "$@"; }
  listening() { until far rdma res show cm_id | grep -q LISTEN; do sleep 0.05; done; }
  words() { perfquery -X $(awk '/^sw0/ { print $4 }' /sys/kernel/debug/rdmasim_ib/nodes) 2 | sed -n "s/^XmtDataSL$1:\.*//p"; }
  [ $(cat /sys/class/infiniband/hca[01]/ports/1/gids/0 | sort -u | wc -l) = 2 ]
)";

using SlowSubnet = LabSubnet;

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
      cables.push_back(std::min(place(one), place(other)) + std::max(place(one), place(other)) +
                       kind.name());
    return cables;
  };
  EXPECT_THAT(guids(parse_topology("found", output.out)),
              testing::UnorderedElementsAreArray(guids(parse_topology("saved", kSaved))));
  EXPECT_THAT(output.out, HasSubstr("\"leaf #1; it's $odd\""));
}

TEST_F(SlowSubnet, AdapterThatIsNotLiveAnswersManagementPackets) {
  const Output output = in_guest(
      R"(ls /sys/class/infiniband; cat /sys/class/infiniband/*/node_desc
      ibhosts | wc -l; ping -c1 -w30 $RDMALAB_ADDR2 >&2
      lid=$(awk '$1 == "ca250" { print $4 }' /sys/kernel/debug/rdmasim_ib/nodes)
      smpquery nodedesc $lid | tr -d .; perfquery $lid | grep -c '^PortRcvPkts:\.*[1-9]')",
      {"--topology", write("large", star_file(300, 3)), "--host", "hca299", "--host", "hca7"});

  EXPECT_THAT(output, Prints("hca0\nhca1\nhca299\nhca7\n300\nNode Description:hca251\n1\n"));
  EXPECT_THAT(output.err, Not(HasSubstr("OpenSM says")));
}

TEST_F(SlowSubnet, DiagnosticsStartFromTheFirstOfManyAdapters) {
  EXPECT_THAT(in_guest("ls /sys/class/infiniband | wc -l; smpquery -D nodedesc 0 | tr -d .",
                       {"--topology", write("many", star_file(66, 1))}),
              Prints("66\nNode Description:hca0\n"));
}

TEST_F(SlowSubnet, WiresharkDecodesTheCapture) {
  const fs::path file = write("packets", std::string(1 << 20, 'x'));
  const auto fields = [&](const std::string& filter, const Strings& names) {
    Strings argv = {"tshark", "-r", file, "-Y", filter, "-T", "fields"};
    for (const std::string& name : names) append(argv, {"-e", "infiniband." + name});
    return output_of({argv});
  };

  ASSERT_THAT(in_guest(kFarSide + std::string(R"(. ./nvme.sh; map_service_levels 7174=13
      far rping -s -a $RDMALAB_ADDR2 -C 1 & listening; rping -c -a $RDMALAB_ADDR2 -C 1; wait
      smpquery -D nodedesc 0,1)"),
                       {"--link-rate", "100M", "--pcap", file}, install::data("examples")),
              ExitsWith(0));

  EXPECT_EQ(fields("infiniband.cm.req", {"lrh.slid", "lrh.dlid", "cm.req.prim_sl"}),
            "1\t3\t0x0d\n");
  EXPECT_THAT(fields("infiniband.mad.method == 0x81 && infiniband.pathrecord.sl == 13",
                     {"pathrecord.dlid"}),
              testing::StartsWith("0x0003\n"));
  EXPECT_THAT(fields("infiniband.reth", {"lrh.sl", "lrh.vl"}), testing::StartsWith("13\t0x05\n"));
  EXPECT_EQ(fields("infiniband.nodedescription.nodestring == \"sw0\"", {"lrh.vl"}), "0x0f\n");
  EXPECT_EQ(fields("_ws.malformed", {"lrh.slid"}), "");
}

TEST_F(SlowSubnet, CaptureThatOverflowsIsNoPass) {
  const fs::path pipe = scratch.path() / "packets";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  // It takes nothing until the guest has sent half as much again as its buffer holds.
  const Process reader(
      Command{.argv = {"sh", "-c",
                       "exec <\"$0\"; until [ -e sent ]; do sleep 0.1; done; cat >/dev/null", pipe},
              .cwd = folder});

  EXPECT_THAT(
      in_guest(kFarSide + std::string(R"(
      far rping -s -a $RDMALAB_ADDR2 -S 65000 -C 400 & listening
      rping -c -a $RDMALAB_ADDR2 -S 65000 -C 400; touch sent)"),
               {"--fabric", "ib", "--pcap", pipe, "--rw", folder, "--timeout", "300"}, folder),
      FailsSaying(kExitLabError, "packets that came too fast"));
}

TEST_F(LabSubnet, NoAddressIsTentativeWhenTheCommandStarts) {
  EXPECT_THAT(in_guest("ip address show tentative; ip -n $RDMALAB_NETNS2 address show tentative",
                       {"--fabric", "ib"}),
              Prints(""));
}

TEST_F(LabSubnet, RefusesBeforeAnyLongWork) {
  EXPECT_THAT(in_guest("true", {"--topology", write("huge", std::string(33 << 20, '#'))}),
              FailsSaying(kExitLabError, "limit of 32 MiB"));
  EXPECT_THAT(in_guest("true", {"--topology", write("bad", "\n[1]")}),
              FailsSaying(kExitLabError, "bad:2: "));
  EXPECT_THAT(in_guest("true", {"--qos-policy", folder / "none"}),
              FailsSaying(kExitLabError, "none"));
  EXPECT_THAT(in_guest("true", {"--topology", write("good", kSaved), "--fabric", "roce"}),
              FailsSaying(kExitLabError, "--fabric ib"));
  EXPECT_THAT(in_guest("true", {"--host", "hca2"}), FailsSaying(kExitLabError, "--host hca2: "));
}

TEST_F(LabSubnet, ATopologyLeavesOutTheTestsOfOtherFabrics) {
  const std::string names = lab({"test", "--list", "--topology", write("saved", kSaved)}).out;

  EXPECT_THAT(names, HasSubstr("/ib\n"));
  EXPECT_THAT(names, Not(HasSubstr("/roce\n")));
}

TEST_F(SlowSubnet, StockToolsMoveDataAcrossTheSwitch) {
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

TEST_F(SlowSubnet, MapPutsUnmodifiedNvmeOnItsSl) {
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

TEST_F(SlowSubnet, QueryWithoutAnSlIsTheStockKernelsButForItsTransactionId) {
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

TEST_F(SlowSubnet, UnreliableConnectionCrossesAndIsCountedWhereItArrives) {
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

TEST_F(SlowSubnet, BringsUpFourThousandAdapters) {
  EXPECT_THAT(in_guest("ping -c1 -w60 $RDMALAB_ADDR2 >&2; ibnodes | cut -f1 | uniq -c | xargs",
                       {"--topology", write("tree", fat_tree_file(4000)), "--host", "H00000",
                        "--host", "H03999"}),
              Prints("4000 Ca 400 Switch\n"));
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
