// SPDX-License-Identifier: GPL-2.0
// At a conflict, nothing of the user's is lost or swept in.

#include "host/backport/upstream.h"

namespace rdmalab {
namespace {

// "One" is committed, "Two" conflicts in sw/a.c, and "Three" waits.
class Stopped : public WithUpstream {
 protected:
  void SetUp() override {
    change("One", {"sw/b.c| 10;| ten;"});
    change("Two", {"sw/a.c| 10;| theirs;", "sw/new.c||new\n"});
    change("Three", {"sw/b.c| 30;| thirty;"});
    origin = own("Ours", {"sw/a.c| 10;| ours;", "notes||notes\n"});
    ASSERT_THAT(pick({"HEAD~3..", "--resolve"}), ExitsWith(kExitFailed));
  }

  void resolve() const {
    git({"checkout", "--ours", "sw/a.c"});
    edit("sw/a.c", " ours;", " both;");
  }

  void expect_refusal(const char* option, const std::string& message) const {
    const std::string before = state();
    EXPECT_THAT(backport({option}), FailsSaying(kExitLabError, message));
    EXPECT_EQ(state(), before);
  }

  std::string status() const { return "\n" + git({"status", "--porcelain"}); }

  std::string origin;
};

TEST_F(Stopped, AbortKeepsOtherEditsStagedOrNot) {
  write("notes", "staged\n");
  git({"add", "notes"});
  write("notes", "staged\nand not\n");
  edit("hw/c.c", " 1;", " precious;");
  write("untracked", "mine");

  ASSERT_THAT(backport({"--abort"}), ExitsWith(0));

  EXPECT_EQ(head(), origin);
  EXPECT_EQ(status(), "\nM hw/c.c\nMM notes\n?? untracked");
  EXPECT_EQ(git({"show", ":notes"}) + text("notes"), "stagedstaged\nand not\n");
}

TEST_F(Stopped, AbortRefusesToOverwriteAnEditAndSaysWhereTheResolutionIs) {
  resolve();
  edit("sw/b.c", " 100;", " precious;");
  expect_refusal("--abort", "sw/b.c");
  git({"checkout", "sw/b.c"});

  const Output output = backport({"--abort"});

  ASSERT_THAT(output, FailsSaying(0, "\"git diff "));
  const Strings hint = words(split(output.err, '"').at(1));
  EXPECT_THAT(git({hint.begin() + 1, hint.end()}), HasSubstr("+sw/a.c both;"));
}

TEST_F(Stopped, AnotherBranchIsNeitherRewoundNorCommittedTo) {
  git({"reset", "-q", "--hard"});
  git({"checkout", "-qb", "other"});

  expect_refusal("--continue", "no longer checked out");
  expect_refusal("--abort", "nothing was rewound");
  expect_refusal("--abort", "no backport has stopped");
}

TEST_F(Stopped, ContinueCommitsOnlyTheResolutionAndWhatIsStaged) {
  resolve();
  edit("hw/c.c", " 1;", " debugging;");
  write("notes", "needed\n");
  git({"add", "notes"});

  EXPECT_THAT(backport({"--continue"}), FailsSaying(0, "stay uncommitted: hw/c.c"));

  EXPECT_EQ(git({"show", "--format=%s", "--name-only", "HEAD~"}), "Two\n\nnotes\nsw/a.c\nsw/new.c");
  EXPECT_EQ(git({"diff", "--name-only", "HEAD"}), "hw/c.c");
}

TEST_F(Stopped, ContinueRefusesToOverwriteAnEdit) {
  resolve();
  edit("sw/b.c", " 100;", " precious;");

  expect_refusal("--continue", "sw/b.c");
}

TEST_F(Stopped, EmptyResolutionIsDroppedOnlyBySkip) {
  git({"checkout", "HEAD", "sw/a.c"});
  git({"rm", "-qf", "sw/new.c"});
  write("notes", "unrelated\n");
  git({"add", "notes"});
  expect_refusal("--continue", "--skip goes on");

  EXPECT_THAT(backport({"--skip"}).out, testing::ContainsRegex("dropped +Two\n.* applied +Three"));
  EXPECT_THAT(subjects(), ElementsAre("Ours", "One", "Three"));
  EXPECT_EQ(status(), "\nM  notes");
}

TEST_F(Stopped, GivingUpByHandIsNoticed) {
  git({"reset", "-q", "--hard"});
  edit("sw/a.c", " 100;", " other work;");
  expect_refusal("--continue", "given up by hand");
  commit("Other work");
  expect_refusal("--continue", "given up by hand");
  git({"reset", "-q", "--hard", origin});
  expect_refusal("--continue", "HEAD has moved away");

  EXPECT_THAT(backport({"--abort"}), ExitsWith(0));
  EXPECT_EQ(head(), origin);
}

TEST_F(Stopped, AbortAfterGivingUpKeepsLaterWorkInTheSameFile) {
  git({"reset", "-q", "--hard"});
  edit("sw/a.c", " 100;", " other work;");

  ASSERT_THAT(backport({"--abort"}), ExitsWith(0));

  EXPECT_EQ(head(), origin);
  EXPECT_THAT(text("sw/a.c"), HasSubstr("other work"));
}

TEST_F(Stopped, ResolutionMayBeCommittedByHand) {
  resolve();
  commit("Resolved");
  const std::string resolved = head();

  const Output output = backport({"--continue", "--json"});

  ASSERT_THAT(output, ExitsWith(0));
  EXPECT_EQ(Json::parse(output.out).at("patches").at(0).at("commit"), resolved);
  EXPECT_THAT(subjects(), ElementsAre("Ours", "One", "Resolved", "Three"));
}

TEST_F(Stopped, OtherWorkInTheSameFileIsNoResolution) {
  git({"restore", "--staged", "--worktree", "--source=HEAD", "."});
  edit("sw/a.c", " 100;", " debugging;");

  expect_refusal("--continue", "given up by hand");
}

TEST_F(Stopped, ResolutionSurvivesAStash) {
  resolve();
  git({"add", "-u"});
  git({"stash"});
  git({"stash", "pop", "--index"});

  EXPECT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_THAT(subjects(), ElementsAre("Ours", "One", "Two", "Three"));
}

TEST_F(Stopped, PartThatTheUsersCommitLacksIsCommittedToo) {
  resolve();
  git({"commit", "-qm", "Half", "sw/a.c"});

  ASSERT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_EQ(git({"show", "HEAD:sw/new.c"}) + status(), "new\n");
}

TEST_F(Stopped, AbortAtALaterStopKeepsTheUsersCommits) {
  resolve();
  commit("Resolved");
  const std::string mine = own("Mine", {"sw/b.c| 30;| mine;"});
  ASSERT_THAT(backport({"--continue"}), ExitsWith(kExitFailed));

  ASSERT_THAT(backport({"--abort"}), ExitsWith(0));
  EXPECT_EQ(head(), mine);
}

TEST_F(Stopped, RecordThatCannotBeReadLosesNothing) {
  write_file(folder / ".git/rdmalab-backport", "nonsense");

  expect_refusal("--continue", "cannot be read");
  expect_refusal("--abort", "nothing was rewound");
}

using Conflict = WithUpstream;

TEST_F(Conflict, WithoutMarkersNeedsAChoice) {
  own("Ours", {std::string("blob||ours\1\n"), ".gitattributes||blob binary\n"});
  change("Theirs", {"blob||theirs\n", "sw/a.c| 10;| ten;"});
  ASSERT_THAT(pick({"HEAD", "--resolve"}), ExitsWith(kExitFailed));

  EXPECT_THAT(backport({"--continue"}), FailsSaying(kExitLabError, "conflict in blob; choose"));
  git({"checkout", "--theirs", "blob"});
  git({"add", "blob"});
  EXPECT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_EQ(git({"show", "HEAD:blob"}), "theirs");
}

TEST_F(Conflict, MarkersThatAFileAlreadyHasAreNone) {
  own("Ours", {"sw/a.c| 10;| ours;", "sw/a.c| 50;| 50;\n<<<<<<< an example\n>>>>>>> of markers"});
  change("Theirs", {"sw/a.c| 10;| theirs;"});

  EXPECT_EQ(report({"HEAD", "--resolve"}).at("patches").at(0).at("places"), Json({"sw/a.c:11"}));
  edit("sw/a.c", "<<<<<<< ours", "");
  EXPECT_THAT(backport({"--continue"}), FailsSaying(kExitLabError, "markers in sw/a.c"));
  edit("sw/a.c", ">>>>>>> theirs", "");
  EXPECT_THAT(backport({"--continue"}), ExitsWith(0));
}

TEST_F(Conflict, KeepsAModeThatTheFileSystemCannotShow) {
  fs::permissions(folder / "sw/a.c", fs::perms::owner_all);
  own("Ours", {"sw/a.c| 10;| ours;"});
  change("Theirs", {"sw/a.c| 10;| theirs;"});
  git({"config", "core.fileMode", "false"});
  ASSERT_THAT(pick({"HEAD", "--resolve"}), ExitsWith(kExitFailed));
  write("sw/a.c", "resolved\n");

  ASSERT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_THAT(git({"ls-tree", "HEAD", "sw/a.c"}), testing::StartsWith("100755"));
}

TEST_F(Conflict, OutsideASparseCheckoutIsWritten) {
  own("Ours", {"hw/c.c| 10;| ours;"});
  change("Theirs", {"hw/c.c| 10;| theirs;"});
  git({"sparse-checkout", "set", "sw"});
  ASSERT_THAT(pick({"HEAD", "--resolve"}), ExitsWith(kExitFailed));

  EXPECT_THAT(text("hw/c.c"), HasSubstr("<<<<<<< "));
  write("hw/c.c", "resolved\n");
  EXPECT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_EQ(git({"show", "HEAD:hw/c.c"}), "resolved");
}

}  // namespace
}  // namespace rdmalab
