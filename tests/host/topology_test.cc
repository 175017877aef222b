// SPDX-License-Identifier: GPL-2.0
// Topology files.

#include "fabric/topology.h"

#include <random>

#include "fabric/shapes.h"
#include "host/saved_topology.h"
#include "host/tool.h"

namespace rdmalab {
namespace {

using testing::ContainsRegex;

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

// Switches in a row. The first adapter is on the switch `home`, and two more are at the ends.
std::string chain(unsigned switches, unsigned home = 0) {
  std::string text = fmt::format("Ca 1 \"sm\"\n[1] \"s{}\"[3]\n", home);
  for (unsigned i = 0; i < switches; ++i) {
    text += fmt::format("Switch 3 \"s{}\"\n[2] \"{}\"[1]\n", i,
                        i + 1 < switches ? fmt::format("s{}", i + 1) : "last");
  }
  return text + "Ca 1 \"first\"\n[1] \"s0\"[1]\nCa 1 \"last\"\n";
}

std::string kinds_in(std::string_view text) {
  Strings kinds;
  for (const Topology::Link& link : parse_topology("file", text).links)
    kinds.push_back(link.kind.name());
  return join(kinds, " ");
}

std::string live_in(std::string_view text, const Strings& hosts) {
  Strings names;
  for (const Topology::Node& node : parse_topology("file", text, hosts).adapters())
    names.push_back(fmt::format("{}={:x}", node.name, node.port_guid));
  return join(names, " ");
}

TEST(TopologyFile, EachCabledAdapterPortIsADevice) {
  EXPECT_EQ(
      outline(kSaved),
      "sw0 a000 a000 a000 leaf #1; it's $odd\nsw1 b000 b000 b000 leaf 2\n"
      "hca0 c000 c001 c003 alpha HCA-1\nhca1 c002 c002 c003 alpha HCA-1\nhca2 d000 d002 d000 beta\n"
      "sw0:1-hca0:1\nsw0:35-sw1:1\nsw0:36-sw1:2\nsw1:7-hca1:1\nsw1:8-hca2:1");
}

TEST(TopologyFile, ReadsAsPeopleSaveIt) {
  for (const std::string& text :
       {replace_all(kSaved, "\n", "\r\n"), replace_all(kSaved, "\n", "\r"),
        replace_all(kSaved, "\t", "    "), replace_all(kSaved, "\n", " \n  "),
        "\xef\xbb\xbf" + std::string(kSaved), trim(kSaved)}) {
    EXPECT_EQ(outline(text), outline(kSaved));
  }
}

TEST(TopologyFile, ProgressOfIbnetdiscoverIsPassedOver) {
  const std::string progress =
      "DR path slid 0; dlid 0; 0,1 -> new Switch {0200000000000100} portnum 0 lid 0-0 \"\"\n";

  EXPECT_EQ(outline(progress + kSaved), outline(kSaved));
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
  EXPECT_THAT(error_of([] { outline(fat_tree_file(16385)); }),
              HasSubstr("the limit is 16384 adapters"));
  EXPECT_THAT(error_of([] { outline(chain(2049)); }), HasSubstr("the limit is 2048 switches"));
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

TEST(TopologyFile, CableIsAsWideAndFastAsItsWorseEnd) {
  const auto kind = [](const std::string& near, const std::string& far = "") {
    return kinds_in(
        fmt::format("Ca 1 \"a\"\n[1] \"b\"[1] {}\nCa 1 \"b\"\n[1] \"a\" {}\n", near, far));
  };

  EXPECT_EQ(kinds_in(kSaved), "4xFDR 4xFDR 4xFDR 4xFDR 4xQDR");
  EXPECT_EQ(kind("# \"1xSDR rack\" lid 3 2xHDR s=4 w=16 v=4 e=4"), "2xHDR");
  EXPECT_EQ(kind("# lid 3 4xFDR10 (scp)"), "4xFDR10");
  EXPECT_EQ(kind("# 12xDDR", "# 4xNDR"), "4xDDR");
  EXPECT_EQ(kind("w=4"), "4xQDR");
  EXPECT_EQ(kind("w=12\ts=3"), "12xDDR");
  EXPECT_EQ(kind("e=3 w=3 s=7", "w=1"), "1xEDR");
  EXPECT_EQ(kinds_in("width=1\nspeed = 0x1\nHca 1 \"a\"\n[1] \"b\"\nHca 1 \"b\"\n"), "1xSDR");
  EXPECT_THAT(error_of([&] { kind("w=wide"); }), HasSubstr("file:2: w=wide is not a mask"));
}

TEST(TopologyFile, ReadsWhatIbsimDumps) {
  const std::string dump = R"(parsing: my.net
my.net: parsed 9 lines
########################
Network simulator ready.
MaxNetNodes    = 2048
sim> # Net status - Tue Dec 29 12:00:00 2026

Switch 3 "Top"	nodeguid 200000	sysimgguid 200007
#	linearcap 30720 FDBtop 0 portchange 1
200000	[0]	"Sma Port"[0]	 lid 0 lmc 0 smlid 0  4x  2.5G Active/LinkUp
200000	[1]	"Left"[2]	  4x  2.5G Init/LinkUp
200000	[2]			  4x  2.5G Down/Polling
200000	[3]	"Right"[1]	 12x  25G Init/LinkUp	# err_rate 5

Ca 2 "Left"	nodeguid 100000	sysimgguid 100000
100001	[1]			 lid 0 lmc 0 smlid 0  4x  2.5G Down/Polling
100002	[2]	"Top"[1]	 lid 0 lmc 0 smlid 0  4x  2.5G Init/LinkUp

Router 1 "Right"	nodeguid ca0000	sysimgguid ca0000
ca0005	[1]	"Top"[3]	 lid 0 lmc 0 smlid 0 12x  25G Init/LinkUp
#  dumped 3 nodes
sim> Exiting network simulator.
)";

  EXPECT_EQ(outline(dump),
            "sw0 200000 200000 200007 Top\nhca0 100000 100002 100000 Left\n"
            "hca1 ca0000 ca0005 ca0000 Right\nsw0:1-hca0:1\nsw0:3-hca1:1");
  EXPECT_EQ(kinds_in(dump), "4xSDR 12xEDR");
}

TEST(TopologyFile, SaysWhatItPassesOver) {
  const std::string text = "ibwarn: [7] mad_rpc: _do_madrpc failed\ndo Baselid \"a\" 5\n" +
                           replace_all(kSaved, "lid 1 4xFDR", "lid 1 4x???");

  EXPECT_EQ(outline(text), outline(kSaved));
  EXPECT_THAT(parse_topology("file", text).notes,
              testing::UnorderedElementsAre(HasSubstr("file:1: passing over ibnetdiscover's"),
                                            HasSubstr("file:2: passing over ibsim's"),
                                            HasSubstr("file:14: \"4x???\" is no width")));
  EXPECT_THAT(parse_topology("file", kSaved).notes, testing::IsEmpty());
  EXPECT_THAT(complaint("Non-Chassis Nodes", "include \"more\""),
              HasSubstr("file:5: the lab lacks"));
}

TEST(TopologyFile, HostsAreLiveInTheOrderGiven) {
  const auto refusal = [](const std::string& text, const Strings& hosts) {
    return error_of([&] { live_in(text, hosts); });
  };

  EXPECT_EQ(live_in(kSaved, {"beta", "0xc002"}), "hca0=d002 hca1=c002");
  EXPECT_EQ(live_in(kSaved, {"H-000000000000d000"}), "hca0=d002");
  EXPECT_EQ(live_in(kSaved, {"alpha HCA-1"}), "hca0=c001 hca1=c002");
  EXPECT_EQ(live_in(kSaved, {"alpha"}), "hca0=c001 hca1=c002");
  EXPECT_THAT(refusal(kSaved, {"leaf 2"}), HasSubstr("--host leaf 2: file has no cabled adapter"));
  EXPECT_THAT(refusal(kSaved, {"beta", "d002"}), HasSubstr("an earlier --host"));
  EXPECT_THAT(refusal(replace_all(kSaved, "\"beta\"", "\"alpha HCA-2\""), {"alpha"}),
              HasSubstr("that fits 3 adapter ports"));
}

TEST(TopologyFile, AllAreLiveUnlessThereAreTooMany) {
  const Topology most = star_topology(256, 4);
  const Topology more = star_topology(257, 4);

  EXPECT_EQ(most.adapters().size(), 256U);
  EXPECT_THAT(most.notes, testing::IsEmpty());
  EXPECT_EQ(more.adapters().size(), 2U);
  EXPECT_EQ(more.nodes.back().name, "ca254");
  EXPECT_THAT(more.notes, testing::ElementsAre(HasSubstr("has 257 adapter ports")));
}

TEST(TopologyFile, RefusesAPathThatOpensmCannotFollow) {
  const auto refusal = [](const std::string& text) { return error_of([&] { outline(text); }); };

  EXPECT_EQ(refusal(chain(62)), "no error");
  EXPECT_THAT(refusal(chain(63)), HasSubstr("this node is 64 hops from the first adapter"));
  EXPECT_EQ(refusal(chain(63, 30)), "no error");
  EXPECT_THAT(refusal(chain(64, 30)), HasSubstr("this adapter is 65 hops from \"last\""));
}

}  // namespace
}  // namespace rdmalab
