// SPDX-License-Identifier: GPL-2.0
#include "vm/kernel_log.h"

#include "host/tool.h"
#include "vm/source_lines.h"

namespace rdmalab {
namespace {

constexpr const char* kWarning = "WARNING: CPU: 0 PID: 9 at a.c:1 f+0x1/0x2";

TEST(Faults, AreKnownByTheirReportersForms) {
  for (const char* line :
       {kWarning,
        "WARNING: a.c:1 at f+0x1/0x2 [m], CPU#1: sh/77",
        "WARNING: at f+0x1/0x2, CPU#0: a/1",
        "------------[ cut here ]------------",
        "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
        "BUG kmalloc-64 (Tainted: G   O): Redzone overwritten",
        "BUG filp (Not tainted): Poison",
        "WARNING: possible circular locking dependency detected",
        "[ BUG: Invalid wait context ]",
        "UBSAN: shift-out-of-bounds in a.c:1:2",
        "Kernel panic - not syncing: why",
        "int3: 0000 [#1] PREEMPT SMP NOPTI",
        "Oops: divide error: 0000 [#2] SMP",
        "Unable to handle kernel NULL pointer dereference at virtual address 0000000000000000",
        "Internal error: Oops - BUG: 00000000f2000800 [#1] SMP",
        "INFO: task kworker/0:1:9 blocked for more than 120 seconds.",
        "INFO: task a:9 blocked in I/O wait for more than 120 seconds.",
        "rcu: INFO: rcu_preempt self-detected stall on CPU",
        "rcu: INFO: rcu_sched detected expedited stalls on CPUs/tasks: { 1-.... }",
        "cm_destroy_id_wait_timeout: cm_id=00000000c0ffee00 timed out. state 0 -> 0, refcnt=1",
        "infiniband rxe0: BUG: RESTRACK detected leak of resources",
        "infiniband rxe0: GID entry ref leak for index 1 ref=2",
        "rdma_rxe: rxe-mr pool destroyed with unfree'd elem",
        "kmemleak: 2 new suspected memory leaks (see /sys/kernel/debug/kmemleak)",
        "watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [a:1]"}) {
    EXPECT_TRUE(is_fault(line)) << line;
  }
  for (const char* line :
       {"WARNING: this driver is experimental", "BUG: not yet written", "BUG in my driver",
        "INFO: task started", "UBSAN: enabled", "mine: attempt [#1]", "WARNING: CPU is hot",
        "rcu: INFO: Stall ended before state dump start", ""}) {
    EXPECT_FALSE(is_fault(line)) << line;
  }
}

TEST(Faults, TitleIsTheKindAndTheFirstFunctionOutsideTheReporter) {
  const std::map<std::string, std::string> reports = {
      {"KASAN: use-after-free in rxe_queue_cleanup",
       "BUG: KASAN: use-after-free in memcpy+0x1/0x2\nCall Trace:\n dump_stack_lvl+0x1/0x2\n"
       " ? stale+0x1/0x2\n kasan_report+0x1/0x2\n rxe_queue_cleanup.cold+0x5/0x9 [rdma_rxe]\n "
       "f+0x1/0x2"},
      {"WARNING in check_rkey",
       "------------[ cut here ]------------\nrefcount_t: underflow\n"
       "WARNING: CPU: 0 PID: 9 at lib/refcount.c:28 refcount_warn_saturate+0x1/0x2\n"
       "RIP: 0010:refcount_warn_saturate+0x1/0x2\n check_rkey+0x1/0x2 [rdma_rxe]"},
      {"WARNING in f", "WARNING: a.c:1 at f+0x1/0x2 [m], CPU#1: sh/77"},
      {"NULL pointer dereference in rxe_query_srq",
       "BUG: kernel NULL pointer dereference, address: 0000000000000008\nOops: 0000 [#1] PREEMPT "
       "SMP NOPTI\n"
       "RIP: 0010:rxe_query_srq+0x16/0x40 [rdma_rxe]\nKernel panic - not syncing: Fatal exception"},
      {"general protection fault in g",
       "general protection fault, probably for non-canonical address 0x6b6b: 0000 [#1] PREEMPT "
       "SMP\nRIP: 0010:g+0x1/0x2"},
      {"hung task in disable_device",
       "INFO: task rdma:9 blocked for more than 120 seconds.\n __schedule+0x1/0x2\n "
       "schedule_timeout+0x1/0x2\n"
       " wait_for_completion+0x1/0x2\n disable_device+0x1/0x2 [ib_core]"},
      {"memory leak in cm_add_one",
       "unreferenced object 0xffff (size 96):\n  [<0>] kmalloc_trace+0x1/0x2\n  [<1>] "
       "cm_add_one+0x1/0x2"},
      {"leak of a network device",
       "unregister_netdevice: waiting for lab0 to become free. Usage count = 2\n f+0x1/0x2"}};
  FaultTitles all;
  for (const auto& [title, report] : reports) {
    FaultTitles one;
    for (const std::string& line : lines(report)) {
      one.add(line, true);
      all.add(line, true);
    }

    EXPECT_THAT(one.take(), testing::ElementsAre(title));
  }
  EXPECT_EQ(all.take().size(), reports.size());
}

TEST(Faults, WarningsInstructionPointerHasTheLineOfItsWarnOn) {
  for (const std::string head : {"WARNING: CPU: 0 PID: 9 at sw/rxe_verbs.c:1099 f+0x1/0x2 [m]",
                                 "WARNING: sw/rxe_verbs.c:1099 at f+0x1/0x2 [m], CPU#1: sh/77"})
    EXPECT_EQ(with_source_lines(head + "\nRIP: 0010:f+0x1/0x2 [m]\n", {}),
              head + "\nRIP: 0010:f+0x1/0x2 [m] at rxe_verbs.c:1099\n");
}

TEST(KernelLog, OnlyTheKernelsOwnFirstLinesCount) {
  KernelLog log;

  log.add_records(
      fmt::format("12,1,10,-;{0}\n4,2,20,-;name: x\\x0a{0}\n SUBSYSTEM=1,2,3;{0}\n", kWarning));
  log.add_console(fmt::format("<4>[    1.000000] {}\r\n", kWarning));

  EXPECT_EQ(log.take_fault(), "");
  EXPECT_EQ(log.recent().size(), 3U);
}

TEST(KernelLog, KeepsAFaultAndWhatLedToItThroughAFlood) {
  KernelLog log;
  for (int i = 0; i < 20'000; ++i)
    log.add_records(fmt::format("4,{0},{0},-;{1}\n", i, i == 100 ? kWarning : "a\\x5cb"));

  const Strings fault = lines(log.take_fault());

  EXPECT_EQ(fault.at(0), "[    0.000090] a\\b");
  EXPECT_THAT(fault.at(10), HasSubstr(kWarning));
  EXPECT_EQ(fault.size(), 300U);
  EXPECT_EQ(log.take_fault(), "");
}

TEST(KernelLog, DoubtsOnlyStalls) {
  const std::string stall = "watchdog: BUG: soft lockup - CPU#1 stuck for 22s! [a:1]";
  KernelLog log;
  log.doubt_stalls();

  log.add_records(fmt::format("0,1,10,-;{}\n", stall));
  EXPECT_FALSE(log.has_fault());
  log.add_records(fmt::format("4,2,20,-;{}\n", kWarning));

  EXPECT_THAT(log.take_doubted(), HasSubstr(stall));
  EXPECT_THAT(log.take_fault(), HasSubstr(kWarning));
}

TEST(KernelLog, ConsoleStandsInForWhatIsLost) {
  const std::string printed = fmt::format(
      "<4>[ 1.000000] seen\r\n<12>[ 2.000000] {0}\r\n<4>[ 3.000000][  T9] {0}\r\n", kWarning);
  KernelLog flooded, dead, saved;
  for (KernelLog* log : {&flooded, &dead, &saved}) {
    log->add_records("4,1,1000000,-;seen\n");
    log->add_console(printed);
  }

  flooded.add_records("6,9,4000000,-;later\n");
  dead.add_last_words("");
  saved.add_last_words("<4>[ 1.000000] seen\n<6>[ 5.000000] sysrq: Resetting\n");

  EXPECT_EQ(flooded.take_lost(), 7);
  EXPECT_TRUE(flooded.recent().at(3).fault);
  EXPECT_EQ(dead.take_fault(),
            fmt::format("[    1.000000] seen\n[    2.000000] {0}\n[    3.000000] {0}\n", kWarning));
  EXPECT_EQ(saved.tail(9), "[    1.000000] seen\n[    5.000000] sysrq: Resetting\n");
}

}  // namespace
}  // namespace rdmalab
