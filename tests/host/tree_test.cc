// SPDX-License-Identifier: GPL-2.0
// A backporter's whole way, on a whole kernel tree.

#include "host/git_tree.h"
#include "kernel/apt.h"

namespace rdmalab {
namespace {

class SlowTree : public WithGitTree {
 protected:
  void SetUp() override {
    Step step("fetching a whole tree", scratch.path() / "log");
    Apt apt(step, scratch.path() / "apt", find_known_kernel("5.10")->suite);
    apt.unpack({apt.search("^linux-source-5\\.10$").at(0)}, scratch.path());
    step.run({.argv = {"tar", "-xf", scratch.path() / "usr/src/linux-source-5.10.tar.xz", "-I",
                       "xz -T0", "--no-same-owner", "--strip-components=1"},
              .cwd = folder});
    start_history();
  }

  Output in_tree(const Strings& arguments) const {
    return capture(isolated(tool_command(arguments, folder)));
  }
};

TEST_F(SlowTree, BackportIsVerifiedProvenAndBisected) {
  ASSERT_THAT(backport(), ExitsWith(0));

  const Output alone = in_tree({"verify", "-k", "."});
  ASSERT_THAT(alone, ExitsWith(0));
  EXPECT_THAT(alone.out, Not(HasSubstr("stock")));
  EXPECT_EQ(git({"status", "--porcelain", "--ignored"}), "");

  EXPECT_THAT(in_tree({"verify", "-k", ".", "--base", "base"}).out,
              testing::ContainsRegex("siw +NULL +\"busy\", 4 bytes +ok"));
  EXPECT_THAT(in_tree({"prove", "-k", ".", "--base", "base", "--feature", "raw-dumps"}).out,
              HasSubstr("2 of 2 patches proven"));

  // The first commit with which rxe answers a raw dump is the "bad" one.
  git({"bisect", "start", "HEAD", "base"});
  git({"bisect", "run", tool(), "run", "-k", ".", "--stock", "--", "sh", "-c",
       "! rdma res show cq -r | grep -q data"});
  EXPECT_EQ(git({"log", "-1", "--format=%s", "refs/bisect/bad"}),
            "RDMA/rxe: Dump QPs, CQs and MRs in raw format");
}

}  // namespace
}  // namespace rdmalab
