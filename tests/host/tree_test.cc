// SPDX-License-Identifier: GPL-2.0
// A backporter's whole way, on a whole kernel tree.

#include <future>

#include "host/git_tree.h"
#include "host/patches.h"

namespace rdmalab {
namespace {

class SlowTree : public WithGitTree {
 protected:
  // One tree at one path serves all tests and runs, so that its kernels are built incrementally.
  void SetUp() override {
    folder = install::data("build") / "a tree, it's $odd";
    if (fs::exists(folder / ".git/refs/tags/base")) {
      git({"bisect", "reset"});
      git({"reset", "-q", "--hard", "base"});
      git({"clean", "-qxdf"});
      return;
    }
    Cache cache;
    Step step("unpacking a whole tree", scratch.path() / "log");
    fs::remove_all(folder);
    unpack_source(step, rdma_source_of("5.10").parent_path() / kTarball, folder);
    start_history();
  }

  Output in_tree(const Strings& arguments) const {
    return capture(isolated(tool_command(arguments, folder)));
  }
};

TEST_F(SlowTree, BackportIsVerifiedProvenAndBisected) {
  EXPECT_THAT(in_tree({"verify", "-k", ".", "--as-is"}), ExitsWith(kExitFailed));
  ASSERT_THAT(backport(), ExitsWith(0));

  const Output alone = in_tree({"verify", "-k", ".", "--as-is"});
  ASSERT_THAT(alone, ExitsWith(0));
  EXPECT_THAT(alone.out, testing::ContainsRegex("\nfeature +device +as is\n"));
  EXPECT_EQ(git({"status", "--porcelain", "--ignored"}), "");

  // As if the user had configured and built in the tree, without one option.
  const Output config = in_tree({"run", "-k", ".", "--", "sh", "-c",
                                 "grep -v CONFIG_VETH /lib/modules/$(uname -r)/build/.config"});
  write(".config", config.out);
  write("include/config/auto.conf", "");
  write("init/main.o", "stale");
  EXPECT_THAT(in_tree({"run", "-k", ".", "--", "true"}),
              FailsSaying(0, "adds them: CONFIG_VETH=y\n"));

  EXPECT_THAT(in_tree({"verify", "-k", ".", "--base", "base"}).out,
              testing::ContainsRegex("siw +NULL +\"busy\", 4 bytes +ok"));
  EXPECT_THAT(in_tree({"prove", "-k", ".", "--base", "base", "--feature", "raw-dumps"}).out,
              HasSubstr("2 of 2 patches proven"));

  // The first commit with which rxe answers a raw dump is the "bad" one.
  git({"bisect", "start", "HEAD", "base"});
  git({"bisect", "run", tool(), "run", "-k", ".", "--stock", "--", "sh", "-c",
       "! rdma res show cq -r -j | grep -q data"});
  EXPECT_EQ(git({"log", "-1", "--format=%s", "refs/bisect/bad"}),
            "RDMA/rxe: Dump QPs, CQs and MRs in raw format");
}

TEST_F(SlowTree, PicksAreBuiltBeforeTheyAreCommittedAndThenProven) {
  const auto patch = [&](const char* name, const std::string& file, const char* from,
                         const std::string& to) {
    const std::string text = read_file(folder / file);
    write_file(scratch.path() / name, diff_of(file, text, replace_all(text, from, to)));
    return scratch.path() / name;
  };
  const fs::path crc = patch("crc", "include/rdma/rdma_cm.h", "int afonly)", "const int afonly)");
  const fs::path unbuilt = patch("unbuilt", "net/rds/recv.c", "rds_inc_put", "rds_other_put");
  const fs::path broken = patch("broken", kRxeFile, "int count;", "broken");
  const fs::path fix =
      patch("fix", kRxeFile, "#include \"rxe.h\"\n", "#include \"rxe.h\"\n" + mark_of("mended"));

  const Output refused = backport({"--build", "--patch", crc, broken});
  EXPECT_THAT(refused, FailsSaying(kExitFailed, "nothing was committed"));
  EXPECT_THAT(refused.out, HasSubstr("crc changes the CRCs of:\n  rdma_set_afonly\n"));
  EXPECT_THAT(backport({"--build", "--patch", unbuilt}),
              FailsSaying(kExitLabError, "does not compile net/rds/recv.c"));
  EXPECT_THAT(refused.out, testing::ContainsRegex("broken does not compile:.*rxe_cq.c"));
  EXPECT_THAT(subjects(), testing::IsEmpty());

  ASSERT_THAT(backport({"--build", "--patch", fix, crc}), ExitsWith(0));
  const Output proof = in_tree({"prove", "-k", ".", "--stock", "--base", "base", "--", "sh", "-c",
                                "modinfo rdma_rxe | grep ^mended"});
  EXPECT_THAT(proof, ExitsWith(0));
  EXPECT_THAT(proof.out, HasSubstr("turns at patch 1, \"fix\""));
}

TEST_F(SlowTree, RunsOnOneTreeDoNotMixTheirBases) {
  ASSERT_THAT(backport({"--feature", "reject-data"}), ExitsWith(0));
  const auto with_base = [&](const char* base) {
    return std::async(std::launch::async, [=, this] {
      return in_tree({"verify", "-k", ".", "--as-is", "--base", base});
    });
  };

  auto without = with_base("base");
  auto with = with_base("HEAD");

  EXPECT_THAT(without.get().out, testing::ContainsRegex("5 reject data +siw +NULL +\"busy\""));
  EXPECT_THAT(with.get().out,
              testing::ContainsRegex("5 reject data +siw +\"busy\", 4 bytes +\"busy\""));
}

using SlowBackport = WithGitTree;

TEST_F(SlowBackport, TreeWithTheListsFilterBuildsAfterwards) {
  copy_rdma_source("6.1");
  take_the_lists_filter();
  ASSERT_THAT(backport(), ExitsWith(0));

  EXPECT_THAT(capture({{install::data("tools/modules/build.sh"), kernel_named("6.1").headers,
                        folder, scratch.path() / "stage", "-s"},
                       {{"SERIES", ""}, {"ALLOW_ABI_CHANGE", "1"}}}),
              ExitsWith(0));
}

TEST_F(SlowBackport, EachCommitBuilds) {
  const Kernel kernel = kernel_named("5.10");
  copy_rdma_source(kernel.name);
  ASSERT_THAT(backport(with_the_extras()), ExitsWith(0));

  for (const std::string& commit : lines(git({"rev-list", "--reverse", "base.."}))) {
    git({"checkout", "-q", commit});
    ASSERT_THAT(capture({{install::data("tools/modules/build.sh"), kernel.headers, folder,
                          scratch.path() / "stage", "-s", "KCFLAGS=-Werror"},
                         {{"SERIES", ""}, {"ALLOW_ABI_CHANGE", "1"}}}),
                ExitsWith(0))
        << git({"log", "-1", "--format=%s"});
  }
}

}  // namespace
}  // namespace rdmalab
