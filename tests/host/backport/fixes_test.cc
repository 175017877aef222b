// SPDX-License-Identifier: GPL-2.0
// --missing-fixes, with and without the records of CVEs.

#include "host/backport/upstream.h"

namespace rdmalab {
namespace {

class MissingFixes : public WithUpstream {
 protected:
  // As a tarball is imported.
  void forget_history() const {
    git({"checkout", "-q", "--orphan", "imported"});
    commit("Import");
  }

  const std::string cause = change("Cause", {"sw/a.c| 10;| bug;", "hw/c.c| 10;| ten;"});
};

TEST_F(MissingFixes, CauseMayHaveComeWithoutItsId) {
  change("Fix" + fixes(cause), {"sw/b.c| 10;| fixed;"});
  const std::string start = own("Ours", {"sw/b.c| 100;| ours;"});
  EXPECT_THAT(missing(), IsEmpty());

  copy(cause);
  own("Rewrite", {"sw/a.c| bug;| rewritten;", "hw/c.c| ten;| rewritten;"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));
  git({"reset", "-q", "--hard", start});
  own("Update the whole stack", {"sw/a.c| 10;| bug;", "sw/a.c| 11;| more;"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));
  own("Update it again", {"sw/a.c| bug;| adapted;"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));
}

TEST_F(MissingFixes, CauseIsFollowedThroughRenames) {
  pull();
  up({"mv", "sw", "staging"});
  change("Move", {});
  up({"mv", "staging", "final"});
  change("Move again", {});
  change("Fix elsewhere" + fixes(cause), {"hw/c.c| 50;| fixed;"});

  for (const char* path : {"sw", "staging/a.c", "./final/", "."})
    EXPECT_THAT(missing(path), ElementsAre("Fix elsewhere")) << path;
  EXPECT_THAT(missing("final/b.c"), IsEmpty());
}

TEST_F(MissingFixes, FixIsFoundBySubjectOrListedWithoutACause) {
  pull();
  change("Mistyped\n\nFixes: 0123456789ab (\"Cause\")", {"hw/c.c| 20;| x;"});
  change("Unknown\n\nFixes: 0123456789ab (\"Never merged\")", {"sw/a.c| 30;| x;"});
  change("For stable\n\nCc: stable@vger.kernel.org", {"sw/a.c| 40;| x;"});
  change("Of a new file\n\nCc: stable@vger.kernel.org", {"sw/new.c||x\n"});
  change("Elsewhere\n\nCc: stable@vger.kernel.org", {"hw/c.c| 50;| x;"});

  EXPECT_THAT(missing(), ElementsAre("Mistyped", "Unknown", "For stable"));
}

TEST_F(MissingFixes, ContentDecidesWhetherTheTreeHasAFix) {
  pull();
  const std::string fix = change("Fix" + fixes(cause), {"sw/a.c| bug;| fixed;"});
  const std::string claimant =
      own("Fix\n\ncommit " + fix + " upstream.", {"sw/b.c| 10;| wrong place;"});
  EXPECT_THAT(listed({"--missing-fixes", "sw"}, "later_fixes", "claimed_by"),
              ElementsAre(claimant));

  pull();
  EXPECT_THAT(missing(), IsEmpty());
  own("Tidy up", {"sw/a.c| fixed;| bug;"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));
}

TEST_F(MissingFixes, TreeMayBeItsOwnUpstream) {
  change("Fix" + fixes(cause), {"sw/a.c| 50;\nsw/a.c 51;| 50;", "sw/a.c| 70;| 70; /* Why */"});
  git({"fetch", "-q", upstream, "HEAD:refs/remotes/mainline/master"});
  git({"merge", "-q", "mainline/master"});
  own("Undo half of it", {"sw/a.c| 50;| 50;\nsw/a.c 51;"});
  git({"tag", "before"});
  own("More", {"hw/c.c| 1;| one;"});

  EXPECT_THAT(backport({"--upstream", folder, "--missing-fixes", "sw"}).out, HasSubstr(" Fix ("));
}

TEST_F(MissingFixes, BranchWithTheTreesOwnCommitsIsNotTakenForUpstream) {
  change("Fix" + fixes(cause), {"sw/a.c| bug;| fixed;"});
  git({"fetch", "-q", upstream, "HEAD:refs/remotes/mainline/master"});
  git({"merge", "-q", "mainline/master"});
  own("Tidy up", {"sw/a.c| fixed;| bug;"});
  const std::string side = git({"commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}"});
  for (const char* ref : {"refs/remotes/vendor/main", "refs/heads/topic", "refs/tags/side"}) {
    git({"update-ref", ref, side});
    EXPECT_THAT(backport({"--upstream", folder, "--missing-fixes", "sw"}),
                FailsSaying(kExitLabError, "git worktree add --detach --no-checkout"))
        << ref;
    git({"update-ref", "-d", ref});
  }

  git({"update-ref", "refs/remotes/vendor/main", "HEAD"});
  const fs::path named = scratch.path() / "named";
  git({"worktree", "add", "-q", "--detach", "--no-checkout", named, "mainline/master"});
  EXPECT_THAT(backport({"--upstream", named, "--missing-fixes", "sw"}).out, HasSubstr(" Fix ("));
}

TEST_F(MissingFixes, FixOfAFixThatTheTreeHasIsListed) {
  pull();
  const std::string fix = change("Fix" + fixes(cause), {"hw/c.c| 20;| fixed;"});
  change("Second" + fixes(fix), {"hw/c.c| 40;| fixed;"});
  pull();
  change("Third" + fixes(up({"rev-parse", "HEAD"})), {"hw/c.c| 60;| fixed;"});

  EXPECT_THAT(missing(), ElementsAre("Third"));
}

TEST_F(MissingFixes, FixThatUpstreamRevertedComesWithItsRevert) {
  pull();
  change("Fix" + fixes(cause), {"sw/a.c| bug;| fixed;"});
  up({"revert", "--no-edit", "HEAD"});
  EXPECT_THAT(missing(), ElementsAre("Fix", "Revert \"Fix\""));

  pull();
  EXPECT_THAT(missing(), IsEmpty());
}

TEST_F(MissingFixes, RevertOfABadBackportComesWithItsSecondTry) {
  const std::string original = "\n\ncommit " + std::string(40, 'a') + " upstream.";
  change("Guard" + original, {"sw/a.c| bug;| guard;"});
  pull();
  up({"revert", "--no-edit", "HEAD"});
  change("Guard again" + original, {"sw/a.c| bug;| better guard;"});

  EXPECT_THAT(missing(), ElementsAre("Revert \"Guard\"", "Guard again"));
}

TEST_F(MissingFixes, ImportedReleaseCandidateLacksTheFixesOfItsRelease) {
  change("Linux 6.2-rc1",
         {"Makefile||VERSION = 6\nPATCHLEVEL = 2\nSUBLEVEL = 0\nEXTRAVERSION = -rc1\n",
          "sw/a.c| bug;| moved on;", "hw/c.c| ten;| moved on;"});
  up({"tag", "v6.2-rc1"});
  pull();
  forget_history();
  change("Fix" + fixes(cause), {"sw/a.c| moved on;| fixed;"});
  up({"tag", "v6.2"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));

  up({"tag", "-d", "v6.2-rc1"});
  EXPECT_THAT(missing(), ElementsAre("Fix"));
}

TEST_F(MissingFixes, FixThatIsOnlyFetchedCounts) {
  pull();
  const fs::path clone = scratch.path() / "clone";
  git({"clone", "-q", upstream, clone});
  own("Ours", {"sw/b.c| 10;| ours;"});
  change("Fix" + fixes(cause), {"sw/a.c| bug;| fixed;"});
  git({"-C", clone, "fetch", "-q"});

  EXPECT_THAT(backport({"--upstream", clone, "--missing-fixes", "sw"}).out, HasSubstr(" Fix ("));
}

TEST_F(MissingFixes, CloneThatCouldHideAFixIsRefusedWithItsCure) {
  pull();
  change("Fix" + fixes(cause), {"sw/a.c| bug;| fixed;"});
  change("Later", {"sw/a.c| 20;| x;"});
  change("Latest", {"sw/a.c| 30;| x;"});
  up({"config", "uploadpack.allowFilter", "true"});
  for (const char* part : {"--depth=1", "--filter=blob:none", "--filter=tree:0"}) {
    const fs::path clone = scratch.path() / part;
    git({"clone", "-q", "--bare", part, "file://" + upstream.string(), clone});
    const Strings options = {"--upstream", clone, "--missing-fixes", "sw"};

    const Output refusal = backport(options);
    ASSERT_THAT(refusal, FailsSaying(kExitLabError, "git fetch")) << part;
    output_of(isolated({.argv = {"sh", "-ec", split(refusal.err, '"').at(1)}, .cwd = clone}));
    EXPECT_THAT(backport(options).out, HasSubstr(" Fix (")) << part;
  }
}

class Cves : public MissingFixes {
 protected:
  void record(const std::string& name, const Strings& ids, const std::string& dyad,
              const std::string& state = "published") const {
    const fs::path file = vulns / "cve" / state / "2026" / name;
    put_file(file.string() + ".sha1", join(ids, "\r\n"));
    put_file(file.string() + ".dyad", "# dyad version: 1\n" + dyad + "\n");
  }

  Strings with_vulns(Strings options) const {
    options.insert(options.begin(), {"--vulns", vulns});
    return options;
  }

  const fs::path vulns = scratch.path() / "vulns";
  const std::string absent = std::string(40, 'a');
};

TEST_F(Cves, ServeAsCommitsInTheirOrder) {
  pull();
  const std::string first = change("First", {"sw/a.c| bug;| better;"});
  const std::string second = change("Second", {"sw/a.c| better;| fixed;"});
  record("CVE-2026-1000", {second, first}, fmt::format("6.0:{}:6.2:{}", cause, second));

  const Json rows = report(with_vulns({"cve-2026-1000"})).at("patches");

  EXPECT_THAT(subjects(), ElementsAre("Cause", "First", "Second"));
  EXPECT_EQ(rows.at(1).at("cves"), Json({"CVE-2026-1000"}));
}

TEST_F(Cves, StableCloneGivesItsOwnCopy) {
  pull();
  const std::string copy = change("Stable's", {"sw/a.c| bug;| fixed;"});
  record("CVE-2026-1000", {absent},
         fmt::format("6.0:{0}:6.1.9:{1}\n6.0:{0}:6.2:{2}", cause, copy, absent));

  EXPECT_THAT(listed(with_vulns({"--missing-fixes", "sw"}), "later_fixes"),
              ElementsAre("Stable's"));
  EXPECT_THAT(listed(with_vulns({"CVE-2026-1000"}), "patches", "upstream"), ElementsAre(copy));
}

TEST_F(Cves, NameTheFixesThatNoMessageShows) {
  pull();
  const std::string untagged = change("Untagged", {"hw/c.c| 20;| x;"});
  const std::string causeless = change("Causeless", {"sw/a.c| 30;| x;"});
  const std::string later = change("Not taken", {"sw/a.c| 40;| later;"});
  const std::string harmless = change("Harmless", {"sw/a.c| later;| x;"});
  record("CVE-2026-1", {untagged}, fmt::format("6.0:{0}:6.2:{1}\n5.4.3:{0}:0:0", cause, untagged));
  record("CVE-2026-2", {causeless}, "0:0:6.2:" + causeless);
  record("CVE-2026-3", {harmless}, fmt::format("6.2:{}:6.3:{}", later, harmless));
  record("CVE-2026-4", {absent}, fmt::format("6.0:{}:6.9:{}", cause, absent));

  EXPECT_THAT(lines(pick(with_vulns({"--missing-fixes", "sw"})).out),
              ElementsAre(fmt::format("{} Untagged (fixes {}; CVE-2026-1)", short_id(untagged),
                                      short_id(cause)),
                          short_id(causeless) + " Causeless (names no cause; CVE-2026-2)",
                          testing::ContainsRegex("^a{12} .*not in upstream's clone.*CVE-2026-4")));
}

TEST_F(Cves, RecordAloneTellsOfAFixWithNeitherCauseNorCommit) {
  record("CVE-2026-1", {absent}, "0:0:6.9:" + absent);
  write_file(vulns / "cve/published/2026/CVE-2026-1.json",
             R"({"containers": {"cna": {"affected": [{"programFiles": ["sw/a.c"]}]}}})");

  EXPECT_THAT(listed(with_vulns({"--missing-fixes", "sw"}), "later_fixes", "commit"),
              ElementsAre(absent));
  EXPECT_THAT(listed(with_vulns({"--missing-fixes", "hw"}), "later_fixes"), IsEmpty());
}

TEST_F(Cves, RefusalNamesItsCause) {
  const auto expect = [&](const Strings& options, const std::string& message) {
    EXPECT_THAT(pick(options), FailsSaying(kExitLabError, message));
  };
  expect({"CVE-2026-1"}, "needs --vulns");
  expect(with_vulns({"CVE-2026-1"}), "name a checkout of vulns.git");
  record("CVE-2026-1", {absent}, "0:0:6.2:" + absent);
  record("CVE-2026-2", {cause}, "", "rejected");
  expect(with_vulns({"CVE-2026-1"}), "fixed by " + absent + "; fetch");
  expect(with_vulns({"CVE-2026-2"}), "was rejected");
  expect(with_vulns({"CVE-2026-3"}), "no published record");
  record("CVE-2026-1", {"--all"}, "");
  expect(with_vulns({"CVE-2026-1"}), "CVE-2026-1.sha1 has \"--all\"");
}

}  // namespace
}  // namespace rdmalab
