// SPDX-License-Identifier: GPL-2.0
#include <future>

#include "fabric/fabric.h"
#include "host/patches.h"

namespace rdmalab {
namespace {

using LabTeardown = WithFolder;

using SlowTeardown = LabTeardown;

TEST_F(SlowTeardown, IsTheDefaultWithAModuleButNotForAPlainRun) {
  const std::string script = "modprobe lab_fault fault=exit-warn";
  const fs::path mine = module_with("");

  EXPECT_THAT(in_guest(script), ExitsWith(0));
  EXPECT_THAT(in_guest(script, {"--module", mine, "--no-teardown"}), ExitsWith(0));
  EXPECT_THAT(in_guest(script, {"--module", mine}),
              testing::AllOf(FailsSaying(kExitKernelFault, "warning at exit"),
                             FailsSaying(kExitKernelFault, "mine, which has no exit function")));
}

TEST_F(LabTeardown, UndoesWhatACommandRightlyLeaves) {
  const std::string script = R"(
    rping -s -a $RDMALAB_ADDR & until rdma res show cm_id | grep -q LISTEN; do sleep 0.05; done
    mkdir /sys/kernel/config/rdma_cm/$RDMALAB_DEV; modprobe nvmet_rdma; ip netns add more; exit 4)";
  for (const std::string& fabric : fabric_names()) {
    const Output output = in_guest(
        script, {"--fabric", fabric, "--device", "roce", "--teardown", "--log", folder / "log"});

    EXPECT_THAT(output, ExitsWith(4));
    EXPECT_THAT(output.err, Not(HasSubstr("passes over")));
    EXPECT_THAT(read_file(folder / "log"),
                testing::ContainsRegex("unload the module ib_core\n.*remove the namespace more\n"));
  }
}

TEST_F(SlowTeardown, StuckTaskAndHeldModuleMissTheDeadline) {
  auto stuck = std::async(std::launch::async, [] {
    return in_guest(
        "modprobe lab_fault fault=held-device; rdma link del rxe0 & "
        "until grep -q disable_device /proc/$!/stack; do sleep 0.1; done",
        {"--teardown"});
  });

  EXPECT_THAT(in_guest("modprobe lab_fault fault=held-module", {"--teardown"}),
              FailsSaying(kExitKernelFault, "lab_fault, which is in use"));
  EXPECT_THAT(stuck.get(),
              testing::AllOf(FailsSaying(kExitKernelFault, "end the command's processes"),
                             FailsSaying(kExitKernelFault, "task:rdma")));
}

// With a module, a guest is poisoned and torn down. The manual's figure is from more RDMALAB_RUNS.
// Its exit takes a second or two of a core, and gets a fiftieth of one.
TEST_F(SlowTeardown, GuestThatABusyHostStarvesMissesNoDeadline) {
  write("mine/Kbuild", "obj-m += mine.o\n");
  write("mine/mine.c", R"(#include <linux/module.h>
#include <linux/sched.h>
static void __exit end(void) { unsigned i; for (i = 0; i < 60000000; i++) cond_resched(); }
module_exit(end);
MODULE_LICENSE("GPL");
)");
  const std::string script = R"(nice -n 19 "$0" run --module mine -- echo up >said & tool=$!
    while kill -0 $tool && ! grep -q up said; do sleep 0.1; done
    timeout 40 sh -c 'while :; do :; done' & wait $tool)";

  EXPECT_THAT(capture({.argv = {"taskset", "-c", std::to_string(sched_getcpu()), "sh", "-c", script,
                                tool()},
                       .cwd = folder}),
              ExitsWith(0));
}

TEST(SlowStress, CleanRunsBesideACompilerGiveTheirOwnStatuses) {
  const int64_t runs = parse_integer(environment("RDMALAB_RUNS")).value_or(150);
  const std::string compile =
      "echo '#include <regex>' | (sed '$a std::regex r(\"\");') | c++ -O2 -xc++ -S -o /dev/null -";
  std::vector<std::unique_ptr<Process>> compilers(cpu_count());
  for (auto& compiler : compilers)
    compiler =
        std::make_unique<Process>(Command{{"sh", "-c", "while " + compile + "; do :; done"}});

  const ScratchFolder scratch;
  const fs::path& mine = scratch.path();
  write_file(mine / "Kbuild", "obj-m += mine.o\n");
  write_file(mine / "mine.c", "#include <linux/module.h>\nMODULE_LICENSE(\"GPL\");\n");
  std::atomic<int64_t> next = 0;
  const auto take_runs = [&] {
    for (int64_t i = next++; i < runs; i = next++) {
      const Output output = in_guest(
          fmt::format("rdma link > /dev/null; echo {}; exit {}", i, i % 3),
          {"--module", mine, "--fabric", fabric_names().at(static_cast<size_t>(i / 3 % 3))});
      EXPECT_THAT(output, ExitsWith(i % 3));
      EXPECT_EQ(output.out, fmt::format("{}\n", i));
    }
  };
  std::vector<std::future<void>> users(2 * compilers.size());
  for (auto& user : users) user = std::async(std::launch::async, take_runs);
  for (auto& user : users) user.get();

  for (auto& compiler : compilers) EXPECT_EQ(compiler->wait_for({}), std::nullopt);
}

TEST_F(SlowTeardown, HeldModuleBesideOneThatStaysIsNoPass) {
  EXPECT_THAT(in_guest("modprobe lab_fault fault=held-module", {"--module", module_with("")}),
              FailsSaying(kExitLabError, "whether a reference to the module lab_fault has leaked"));
}

TEST_F(SlowTeardown, UpperLayerThatOnlySocketsHoldHasLeakedItsReference) {
  const std::string line = "\trs = rds_sk_to_rs(sk);\n\tspin_lock_init(&rs->rs_lock);\n";
  const fs::path patch =
      write("p.diff", replacing("net/rds/af_rds.c", line, line + "\t__module_get(THIS_MODULE);\n"));

  EXPECT_THAT(lab({"run", "--patch", patch, "--workload", "rds"}),
              FailsSaying(kExitKernelFault, "rds, which is in use"));
}

TEST_F(SlowTeardown, NamespaceIsNoPassWhileASocketHoldsIt) {
  write("mine/Kbuild", "obj-m += mine.o\n");
  write("mine/mine.c", R"(#include <linux/module.h>
#include <linux/net.h>
static struct socket *held;
static bool leak;
static int hold(const char *value, const struct kernel_param *param)
{
	leak = value[0] == 'y';
	return sock_create(AF_INET, SOCK_DGRAM, 0, &held);
}
module_param_call(leak, hold, NULL, NULL, 0200);
static void __exit end(void) { if (held && !leak) sock_release(held); }
module_exit(end);
MODULE_LICENSE("GPL");
)");
  const auto leaking = [&](const std::string& answer) {
    return in_guest("ip netns add more; nsenter --net=/run/netns/more sh -c 'echo " + answer +
                        " >/sys/module/mine/parameters/leak'",
                    {"--module", folder / "mine", "--log", folder / "log"});
  };

  EXPECT_THAT(leaking("y"), FailsSaying(kExitLabError, "the namespace more still has sockets"));
  EXPECT_THAT(leaking("n"), ExitsWith(0));
  EXPECT_THAT(read_file(folder / "log"), HasSubstr("remove the namespace more\n"));
}

}  // namespace
}  // namespace rdmalab
