// SPDX-License-Identifier: GPL-2.0
// The mlx5 fabric, as a whole.

#include "host/patches.h"
#include "live/record.h"

namespace rdmalab {
namespace {

using testing::ContainsRegex;

using SlowMlx5 = WithFolder;

const Strings kOnMlx5 = {"--fabric", "mlx5", "--teardown", "--timeout", "300"};
const std::string kPreamble = R"(
  model=/sys/kernel/debug/rdmasim_mlx5 fabric=/sys/kernel/debug/rdmasim_ib
  await_port() { until ibstat "$1" 2>&1 | grep -q Active; do sleep 0.2; done; }
  pingpong() {
    ibv_$1_pingpong -d $2 -c -n 20 -s $4 >/dev/null &
    until ibv_$1_pingpong -d $3 -c -n 20 -s $4 localhost >/dev/null 2>&1; do sleep 0.2; done
    wait $!
    echo $1 $2 $3
  }
)";

Output on_mlx5(const std::string& script, Strings options = {}) {
  append(options, kOnMlx5);
  return in_parallel_guest(kPreamble + script, options);
}

// Segments of information, of a key with the index 0x12 and the last byte 0x34, and of the end.
std::string dump_of_a_key() {
  std::string key(16 + 16 + 64, '\0');
  key.replace(0, 4, {0, 24, 0x40, 0x30});
  key[11] = 0x12;
  key[32 + 7] = 0x34;
  return std::string("\0\1\xff\xfe", 4) + key + std::string("\0\1\xff\xfb", 4);
}

TEST(Mlx5Record, IsDecodedOnlyIfItIsWhole) {
  const std::string dump = dump_of_a_key();

  EXPECT_EQ(kind_of(dump), "mr");
  EXPECT_EQ(decode_record(dump)["rkey"], 0x1234);
  for (size_t size = 0; size < dump.size() - 4; ++size)
    EXPECT_EQ(decode_record(dump.substr(0, size))["driver"], "unknown") << size;
}

TEST_F(SlowMlx5, TalksToTheSoftwareAdapters) {
  const fs::path topology = write("three", R"(Switch 3 "sw"
[1] "a"[1]
[2] "b"[1]
[3] "c"[1]

Ca 1 "a"
[1] "sw"[1]

Ca 1 "b"
[1] "sw"[2]

Ca 1 "c"
[1] "sw"[3]
)");

  const Output output = on_mlx5(
      R"(
    pingpong rc hca2 mlx5_0 9000; pingpong uc mlx5_1 hca2 9000; pingpong ud hca2 mlx5_1 1000
    ip address add 192.0.2.3/24 dev ib2; ip link set ib2 up; ip address flush dev ib0
    until ping -c 1 -W 1 $RDMALAB_ADDR2 >/dev/null; do :; done
    ip netns exec $RDMALAB_NETNS2 rping -s -S 9000 -C 5 -V 2>/dev/null &
    until rping -c -a $RDMALAB_ADDR2 -S 9000 -C 5 -V 2>/dev/null; do sleep 0.2; done
    wait $!
    rping -s -S 9000 -C 5 -V 2>/dev/null &
    until ip netns exec $RDMALAB_NETNS2 rping -c -a 192.0.2.3 -S 9000 -C 5 -V; do sleep 0.2; done
    wait $!
    echo reads and writes)",
      {"--topology", topology, "--host", "a", "--host", "b", "--host", "c"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out,
              ContainsRegex("rc hca2 mlx5_0\nuc mlx5_1 hca2\nud hca2 mlx5_1\n.*reads and writes"));
}

TEST_F(SlowMlx5, OutlivesATimeOutAFatalErrorAndAnUnplug) {
  const Output output = on_mlx5(R"(
    echo mlx5_0 ALLOC_PD >$model/time-out
    ibv_rc_pingpong -d mlx5_0 2>&1 || dmesg | grep -o 'ALLOC_PD(0x800) timeout'
    echo mlx5_1 device-fatal >$fabric/event
    until dmesg | grep -o 'health recovery succeeded'; do sleep 0.2; done
    await_port mlx5_1; pingpong rc mlx5_1 mlx5_0 9000
    echo mlx5_1 >$fabric/unplug; ls /sys/class/infiniband; echo mlx5_1 >$fabric/replug
    await_port mlx5_1; pingpong ud mlx5_1 mlx5_0 1000)");

  EXPECT_THAT(output, Prints("Couldn't allocate PD\nALLOC_PD(0x800) timeout\n"
                             "health recovery succeeded\nrc mlx5_1 mlx5_0\nmlx5_0\n"
                             "ud mlx5_1 mlx5_0\n"));
}

// Each would wait out its retries, and teardown would miss its deadline. The priority keeps the
// driver from hearing of the port by luck.
TEST_F(SlowMlx5, UnpluggedAdapterSendsNoLeavesToAManagerThatHasGone) {
  EXPECT_THAT(on_mlx5(R"(
    cd /sys/kernel/tracing; sends=events/ib_mad/ib_mad_ib_send_mad
    echo 'method == 0x15' >$sends/filter; echo 1 >$sends/enable; pkill -9 opensm
    chrt -f 50 sh -c "echo mlx5_0 >$fabric/unplug"
    grep -c send_mad trace || echo 0 >$sends/enable)",
                      {"--cpus", "1"}),
              Prints("0\n"));
}

TEST_F(SlowMlx5, NamesACommandThatItLacks) {
  const Output output = on_mlx5("echo 1 >$model/ethernet; dmesg");

  EXPECT_THAT(output.out, ContainsRegex("mlx5_2 lacks MAD_IFC .*status bad operation"));
}

TEST_F(SlowMlx5, ChangedCoreIsBuiltAndRuns) {
  const fs::path patch = write("p.diff", marking("drivers/net/ethernet/mellanox/mlx5/core/cq.c"));

  EXPECT_THAT(
      on_mlx5("modinfo -F mended mlx5_core; pingpong rc mlx5_1 mlx5_0 100", {"--patch", patch}),
      Prints("yes\nrc mlx5_1 mlx5_0\n"));
}

TEST_F(SlowMlx5, LostPacketsAreSentAgain) {
  for (const std::string packet :
       {"send-middle", "write-last", "read", "response-middle", "response-last", "ack"}) {
    EXPECT_THAT(lab({"run", "--fabric", "mlx5", "--workload", "rc", "--tamper",
                     "rc-" + packet + ":1:drop"}),
                ExitsWith(0))
        << packet;
  }
  for (const char* fault : {"rc-atomic-ack:1:drop", "rc-fetch-add:1:repeat"}) {
    EXPECT_THAT(lab({"run", "--fabric", "mlx5", "--workload", "atomics", "--tamper", fault}),
                ExitsWith(0))
        << fault;
  }
}

// At that rate, the echo and its answer take 400 ms. A busy host can only make it slower.
TEST_F(SlowMlx5, KeepsToTheLinksRateAndIsCaptured) {
  const Output output = on_mlx5(R"(ping -c1 -w30 $RDMALAB_ADDR2 >&2
    ping -c1 -w30 -s 25000 $RDMALAB_ADDR2 | awk -F'time=' 'NF == 2 { print ($2 + 0 > 400) }'
    pingpong rc mlx5_1 mlx5_0 100)",
                                {"--link-rate", "1M", "--pcap", folder / "packets"});

  EXPECT_THAT(output, Prints("1\nrc mlx5_1 mlx5_0\n"));
  const Strings sends = {"tshark", "-r", folder / "packets", "-Y", "infiniband.bth.opcode == 4"};
  EXPECT_GE(lines(output_of({sends})).size(), 40U);
}

TEST_F(SlowMlx5, PagesThatTheDriverNeverTakesBackAreALeak) {
  const std::string disable = "\tmlx5_core_disable_hca(dev, 0);\n\tmlx5_stop_health_poll";
  const fs::path bug =
      write("bug.diff", replacing("drivers/net/ethernet/mellanox/mlx5/core/main.c",
                                  "\tmlx5_reclaim_startup_pages(dev);\n" + disable, disable));

  EXPECT_THAT(on_mlx5("true", {"--patch", bug}),
              FailsSaying(kExitKernelFault, "leak of a page, made by MANAGE_PAGES"));
}

TEST_F(SlowMlx5, DmaToFreedMemoryIsReportedUnderDebug) {
  const std::string freeing =
      "\t{ void *gone = kmalloc(PAGE_SIZE, GFP_KERNEL); pas[0] = cpu_to_be64(__pa(gone)); "
      "kfree(gone); }\n";
  const std::string file = "drivers/infiniband/hw/mlx5/cq.c",
                    last = "\t*index = dev->mdev->priv.uar->index;\n";
  const fs::path bug = write("bug.diff", replacing(file, last, freeing + last));

  const Output output = on_mlx5("true", {"--patch", bug, "--debug"});

  EXPECT_THAT(output, FailsSaying(kExitKernelFault, "KASAN: use-after-free in sim5_"));
}

// The bug shows only if the firmware refuses to make a QP, and then only in the adapter.
TEST_F(SlowMlx5, PatchThatLeaksAfterAFailedCommandIsARegression) {
  const std::string file = "drivers/infiniband/hw/mlx5/qp.c";
  const std::string call = "\terr = mlx5_qpc_create_qp(dev, &base->mqp, in, inlen, out);\n";
  const fs::path bug =
      write("bug.diff",
            replacing(file, call,
                      call + "\tif (err == -EIO)\n\t\tmlx5_core_alloc_pd(dev->mdev, &out[2]);\n"));

  const Output output = lab({"prove", "--stock", "--patch", bug, "--filter", "*.probe"});

  EXPECT_THAT(output.out, ContainsRegex("It draws a new fault: leak in the mlx5 adapter.*"
                                        "workload probe on mlx5.*Outcome: regression"));
}

}  // namespace
}  // namespace rdmalab
