// SPDX-License-Identifier: GPL-2.0
// Allocations that outlive their modules.

#include "host/patches.h"
#include "lab/leaks.h"

namespace rdmalab {
namespace {

using LabLeaks = WithFolder;
using SlowLeaks = WithFolder;

TEST(Leaks, AreThoseOfSuspectsThatAreGone) {
  const Allocations seen{.modules = "kept 16384 0 - Live 0xffffffffc0400000 (O)\n",
                         .objects =
                             "2 128 make_one.isra.0+0x1c/0x40 [gone]\n1 8 start+0x5/0x20 [kept]\n"
                             "1 8 other+0x5/0x20 [innocent]\n",
                         .areas_before =
                             "0x1000-0x3000 8192 make_ring+0x4/0x30 [gone] pages=1 vmalloc\n"
                             "0x3000-0x5000 8192 freed_ring+0x4/0x30 [gone] pages=1 vmalloc\n",
                         .areas_now =
                             "0x1000-0x3000 8192 0xffffffffc0500004 pages=1 vmalloc\n"
                             "0x3000-0x5000 8192 dup_task_struct+0x4/0x30 pages=1 vmalloc\n"};

  const Outcome fault = leak_fault(leaks_in(seen, {"gone", "kept"}));

  EXPECT_THAT(fault.titles,
              testing::ElementsAre("memory leak in make_one", "memory leak in make_ring"));
  EXPECT_THAT(fault.fault, HasSubstr("2 objects of 128 bytes"));
}

TEST_F(LabLeaks, ShowWithTheirLinesAndWhatIsFreedLaterOrInBulkIsNone) {
  write("mine/Makefile", "obj-m += mine.o\n");
  write("mine/mine.c", R"(#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
static struct item { long number; struct rcu_head head; } *later;
void *lost[5], *large;
static noinline void make_ring(void) { lost[0] = vzalloc(9000); }
static int __init start(void)
{
	lost[1] = kzalloc(100, GFP_KERNEL);
	later = kzalloc(sizeof(*later), GFP_KERNEL);
	lost[2] = kvzalloc(5000, GFP_KERNEL);
	kvfree(kvzalloc(5000, GFP_KERNEL));
	large = kzalloc(50000, GFP_KERNEL);
	lost[3] = kasprintf(GFP_KERNEL, "%d", 14);
	lost[4] = bitmap_zalloc(150, GFP_KERNEL);
	make_ring();
	return 0;
}
static void __exit end(void) { kfree_bulk(1, &large); kfree_rcu(later, head); }
module_init(start);
module_exit(end);
MODULE_LICENSE("GPL");
)");

  const Output output = in_guest("true", {"--module", folder / "mine"});

  EXPECT_THAT(output, FailsSaying(kExitKernelFault, "[mine] at mine.c:9\n"));
  for (const int line : {6, 11, 14, 15})
    EXPECT_THAT(output.err, HasSubstr(fmt::format("[mine] at mine.c:{}\n", line)));
  EXPECT_THAT(output.err, Not(ContainsRegex("mine.c:1[023]|WARNING")));
}

TEST_F(SlowLeaks, FixOfALeakIsProvenByAWorkload) {
  const std::string file = "drivers/infiniband/sw/rxe/rxe_mr.c";
  const std::string fixed = source_text(file);
  const fs::path patch = write(
      "p.diff", diff_of(file, replace_all(fixed, "\t\tkfree(mr->map);\n\t}\n", "\t}\n"), fixed));

  const Output output = lab(
      {"prove", "--stock", "--revert", patch, "--repeat", "1", "--json", "--", "workload", "mr"});

  ASSERT_THAT(output, ExitsWith(0));
  EXPECT_THAT(
      Json::parse(output.out)["kernels"][0]["tests"][0]["before"]["failure"]["fault_title"].dump(),
      HasSubstr("memory leak in rxe_mr_"));
}

}  // namespace
}  // namespace rdmalab
