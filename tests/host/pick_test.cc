// SPDX-License-Identifier: GPL-2.0
// "backport" of upstream's commits and of patches, on histories that the tests make.

#include "base/json.h"
#include "host/git_tree.h"
#include "host/patches.h"
#include "series/history.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// The tree starts as upstream does. Upstream's later commits are in no repository but its own.
class Picking : public WithGitTree {
 protected:
  Picking() {
    std::string text;
    for (int i = 0; i < 200; ++i) text += fmt::format("line {};\n", i);
    for (const char* file : {"sw/a.c", "sw/b.c", "hw/c.c"})
      write(file, replace_all(text, "line", file));
    start_history();
    git({"clone", "-q", ".", upstream});
  }

  // A commit of upstream, and its id.
  std::string change(const std::string& message, const Strings& edits) const {
    for (const std::string& edit : edits) {
      const Strings part = split(edit, '|');
      const std::string text = read_file(upstream / part[0]);
      EXPECT_THAT(text, HasSubstr(part[1]));
      write_file(upstream / part[0], replace_all(text, part[1], part[2]));
    }
    git({"-C", upstream, "-c", "user.name=An Author", "-c", "user.email=author@example.org",
         "commit", "-qam", message, "--date=2020-02-02T10:00:00+0530"});
    return git({"-C", upstream, "rev-parse", "HEAD"});
  }

  Output pick(Strings options) const {
    options.insert(options.begin(), {"--upstream", upstream});
    return backport(options);
  }

  Strings listed(Strings options, const char* list, const char* field = "subject") const {
    options.emplace_back("--json");
    const Output output = pick(options);
    EXPECT_NE(output.status, kExitLabError) << output.err;
    const Json json = Json::parse(output.out);
    Strings values;
    for (const Json& item : json.at(list)) values.push_back(item.at(field));
    return values;
  }

  // All that a failure must leave as it was.
  std::string state() const {
    return git({"rev-parse", "HEAD"}) + git({"status", "--porcelain"}) + git({"count-objects"});
  }

  const fs::path upstream = scratch.path() / "up:stream";
};

TEST(UpstreamIds, AreReadAsEachKindOfTreeWritesThem) {
  const std::string id(40, 'a');
  for (const char* form :
       {"[ Upstream commit {} ]", "commit {} upstream.", "(cherry picked from commit {})",
        "JIRA: 1\n\ncommit {}\nAuthor: A", "Git-commit: {}", "(backported from commit {})"}) {
    EXPECT_THAT(upstream_ids("Subject\n\n" + replace_all(form, "{}", id)), ElementsAre(id)) << form;
  }
  for (const char* form :
       {"This reverts commit 123 which is\ncommit {} upstream.", "Fixes: {} (\"x\")",
        "Upstream commit {} (\"x\") broke this.", "It began with\ncommit {}\nlong ago."}) {
    EXPECT_THAT(upstream_ids("Subject\n\n" + replace_all(form, "{}", id)), IsEmpty()) << form;
  }
}

TEST_F(Picking, KeepsTheAuthorAndAddsTheHeader) {
  const std::string id =
      change("One\n\nWhy.\n\n#1 stays.\n\nAcked-by: R <r@example.org>", {"sw/a.c| 10;| ten;"});
  change("Two", {"sw/b.c| 10;| ten;"});
  const std::string before = state();
  ASSERT_THAT(pick({"--dry-run", "HEAD~2..HEAD"}), ExitsWith(0));
  EXPECT_EQ(state(), before);

  const Output output = pick({"--signoff", "HEAD~2..HEAD"});
  ASSERT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, Not(HasSubstr("differs")));
  EXPECT_EQ(git({"log", "-1", "--format=%an %ai %cn%n%B", "HEAD~"}),
            "An Author 2020-02-02 10:00:00 +0530 A Backporter\nOne\n\n[ Upstream commit " + id +
                " ]\n\nWhy.\n\n#1 stays.\n\nAcked-by: R <r@example.org>\n"
                "Signed-off-by: A Backporter <backporter@example.org>");
  EXPECT_EQ(git({"rev-parse", "HEAD^{tree}"}), git({"-C", upstream, "rev-parse", "HEAD^{tree}"}));
  EXPECT_EQ(git({"status", "--porcelain"}) + git({"fsck"}), "");
}

TEST_F(Picking, KnowsWhatTheTreeHasUnlessItWasReverted) {
  const std::string named = change("Named", {"sw/a.c| 10;| ten;"});
  change("Same diff", {"sw/b.c| 10;| ten;"});
  const std::string reverted = change("Reverted", {"hw/c.c| 10;| ten;"});
  edit("sw/a.c", " 10;", " ten, in our way;");
  commit("Ours\n\ncommit " + named + " upstream.");
  edit("sw/b.c", " 10;", " ten;");
  commit("Unnamed");
  edit("sw/b.c", " ten;", " ten and more;");
  commit("Later");
  ASSERT_THAT(pick({reverted}), ExitsWith(0));
  git({"revert", "--no-edit", "HEAD"});

  EXPECT_THAT(listed({"HEAD~3..HEAD"}, "patches", "result"),
              ElementsAre("already there", "already there", "applied"));
}

TEST_F(Picking, OffersTheLeastPrerequisitesAndChangesNothing) {
  change("Needed in b", {"sw/b.c| 50;| fifty;"});
  for (int i = 100; i < 190; i += 10) change("Elsewhere", {fmt::format("sw/a.c| {};| x;", i)});
  const std::string first = change("Needed", {"sw/a.c| 10;| ten;", "sw/b.c| fifty;| more;"});
  change("Elsewhere", {"sw/a.c| 30;| x;"});
  change("Needed next", {"sw/a.c| ten;| TEN;"});
  change("Fix", {"sw/a.c| TEN;| fixed;"});
  const std::string before = state();

  const Output output = pick({"HEAD"});
  EXPECT_THAT(output, FailsSaying(kExitFailed, "the tree is unchanged"));
  EXPECT_THAT(output.out, HasSubstr("  sw/a.c:11\n"));
  EXPECT_THAT(output.out, HasSubstr(short_id(first) + " Needed\n"));
  EXPECT_THAT(pick({"HEAD", "--dry-run"}), ExitsWith(kExitFailed));
  EXPECT_THAT(listed({"HEAD"}, "prerequisites"),
              ElementsAre("Needed in b", "Needed", "Needed next"));
  EXPECT_EQ(state(), before);
  Strings all = listed({"HEAD"}, "prerequisites", "id");
  all.emplace_back("HEAD");
  EXPECT_THAT(pick(all), ExitsWith(0));
}

TEST_F(Picking, GivesCandidatesWhereNoSetSuffices) {
  change("Earlier", {"sw/a.c| 30;| x;"});
  change("Fix", {"sw/a.c| 10;| fixed;"});
  edit("sw/a.c", " 10;", " ours;");
  commit("Ours");

  EXPECT_THAT(listed({"HEAD"}, "prerequisites"), IsEmpty());
  EXPECT_THAT(listed({"HEAD"}, "candidates"), ElementsAre("Earlier"));
}

TEST_F(Picking, ListsLaterFixesAndTheirFixes) {
  const auto fixes = [](const std::string& id) {
    return "\n\nFixes: " + short_id(id) + " (\"x\")";
  };
  const std::string feature = change("Feature", {"sw/a.c| 10;| ten;"});
  const std::string fix = change("Fix" + fixes(feature), {"sw/b.c| 20;| x;"});
  change("Fix of the fix" + fixes(fix), {"sw/a.c| 30;| x;"});
  const std::string other = change("Not taken", {"sw/a.c| 40;| x;"});
  change("Fix of that" + fixes(other), {"sw/a.c| 50;| x;"});
  change("Fix of the base" + fixes(git({"rev-parse", "base"})), {"hw/c.c| 50;| x;"});

  EXPECT_THAT(listed({"--missing-fixes", "sw"}, "later_fixes"), ElementsAre("Fix of the base"));
  EXPECT_THAT(listed({feature, fix, "--dry-run"}, "later_fixes"), ElementsAre("Fix of the fix"));
  EXPECT_THAT(pick({feature}).out, HasSubstr(short_id(fix) + " Fix (fixes " + short_id(feature)));
  EXPECT_THAT(listed({"HEAD"}, "later_fixes"), IsEmpty());
  EXPECT_THAT(listed({"--missing-fixes", "sw/a.c"}, "later_fixes"),
              ElementsAre("Fix", "Fix of the fix"));
  EXPECT_THAT(listed({"--missing-fixes", "hw"}, "later_fixes"), IsEmpty());
  EXPECT_THAT(pick({"--missing-fixes", "typo"}), FailsSaying(kExitLabError, "touches typo"));
}

TEST_F(Picking, StopsForAResolutionAndGoesOnOrBack) {
  change("One", {"sw/b.c| 10;| ten;"});
  const std::string id = change("Two", {"sw/a.c| 10;| theirs;"});
  change("Three", {"hw/c.c| 10;| ten;"});
  edit("sw/a.c", " 10;", " ours;");
  commit("Ours");

  ASSERT_THAT(pick({"HEAD~3..", "--resolve"}),
              FailsSaying(kExitFailed, "stopped at " + short_id(id)));
  ASSERT_THAT(backport({"--abort"}), ExitsWith(0));
  EXPECT_THAT(subjects(), ElementsAre("Ours"));
  EXPECT_EQ(git({"status", "--porcelain"}), "");

  ASSERT_THAT(pick({"HEAD~3..", "--resolve"}), ExitsWith(kExitFailed));
  EXPECT_EQ(git({"status", "--porcelain"}), "UU sw/a.c");
  EXPECT_THAT(backport({"--continue"}), FailsSaying(kExitLabError, "markers in sw/a.c"));
  git({"checkout", "--ours", "sw/a.c"});
  edit("sw/a.c", " ours;", " both;");
  const Output output = backport({"--continue"});
  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, testing::ContainsRegex("differs from upstream.*\\+\\+sw/a.c both;"));
  EXPECT_THAT(subjects(), ElementsAre("Ours", "One", "Two", "Three"));
  EXPECT_EQ(git({"log", "-1", "--format=%an %b", "HEAD~"}),
            "An Author [ Upstream commit " + id + " ]");
  EXPECT_EQ(git({"status", "--porcelain"}), "");
}

TEST_F(Picking, TakesMailsAndPlainDiffs) {
  const std::string text = read_file(folder / "sw/a.c");
  const auto changing = [&](const char* line) {
    return diff_of("sw/a.c", text, replace_all(text, line, " caf\xe9;"));
  };
  write_file(scratch.path() / "mail", mail_of("[PATCH v2] Mailed", changing(" 10;")));
  write_file(scratch.path() / "plain", changing(" 20;"));
  edit("sw/a.c", " 10;", " ours;");
  commit("Ours");
  const Strings both = {"--resolve", "--patch", scratch.path() / "mail", scratch.path() / "plain"};

  EXPECT_THAT(backport(both).out, HasSubstr("sw/a.c, hunk 1"));
  write("sw/a.c", replace_all(text, " 10;", " caf\xe9;"));
  ASSERT_THAT(backport({"--continue"}), ExitsWith(0));
  EXPECT_EQ(git({"log", "--format=%s by %an", "-2"}), "plain by A Backporter\nMailed by An Author");
  EXPECT_THAT(read_file(folder / "sw/a.c"), HasSubstr("19;\nsw/a.c caf\xe9;"));
  EXPECT_THAT(backport(both).out,
              testing::ContainsRegex("mail +already there.*plain +already there"));
}

TEST_F(Picking, WorksFromAShallowCloneAndLosesNoUntrackedFile) {
  write_file(upstream / "new.c", "theirs\n");
  git({"-C", upstream, "add", "new.c"});
  change("Old", {"sw/a.c| 10;| ten;"});
  change("New", {"sw/a.c| ten;| TEN;"});
  const fs::path shallow = scratch.path() / "shallow";
  git({"clone", "-q", "--depth=1", "file://" + upstream.string(), shallow});
  write("new.c", "mine\n");

  EXPECT_THAT(backport({"--upstream", shallow, "HEAD"}), FailsSaying(kExitLabError, "--deepen"));
  EXPECT_THAT(pick({"HEAD~2.."}), FailsSaying(kExitLabError, "new.c"));
  EXPECT_THAT(pick({"no-such"}), FailsSaying(kExitLabError, "has no git revision \"no-such\""));
  EXPECT_EQ(read_file(folder / "new.c"), "mine\n");
  EXPECT_THAT(subjects(), IsEmpty());
}

}  // namespace
}  // namespace rdmalab
