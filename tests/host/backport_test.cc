// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "host/git_tree.h"
#include "series/series.h"

namespace rdmalab {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

constexpr const char* kCm = "drivers/infiniband/core/cm.c";
constexpr size_t kFeaturePatches = 13;

class Backport : public WithGitTree {
 protected:
  void SetUp() override { copy_rdma_source("6.1"); }

  // Files, index, branches and objects.
  std::string everything() const { return Hash().add_folder(folder).hex(); }

  void become_a_vendor() const {
    edit(kCm, "\t.name   = \"cm\",", "\t.name   = \"vendor-cm\",");
    edit(kCm, "static struct ib_client cm_client = {",
         "static struct ib_client cm_client = { /* vendor */");
    commit("vendor");
  }

  void resolve() const {
    output_of({{"sed", "-i", "-e", "/^<<<<<<</,/^=======/d", "-e", "/^>>>>>>>/d", folder / kCm}});
  }
};

TEST_F(Backport, CommitsTheFeaturesAsTheUser) {
  ASSERT_THAT(backport(), ExitsWith(0));

  ASSERT_THAT(subjects(), SizeIs(kFeaturePatches));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
  EXPECT_EQ(git({"log", "-1", "--format=%an %ce"}), "A Backporter backporter@example.org");
  for (const char* foreign : {"Signed-off-by", "__GENKSYMS__", "rdmalab", "Feature:"}) {
    EXPECT_FALSE(contains(git({"log", "-p", "base.."}), foreign)) << foreign;
  }
  EXPECT_THAT(git({"log", "-p", "--grep=Let a consumer choose"}),
              testing::AllOf(HasSubstr("+rdma_cm-y += cma_sl.o"),
                             HasSubstr("+++ b/drivers/infiniband/core/cma_sl.c")));
}

TEST_F(Backport, SecondRunChangesNothing) {
  ASSERT_THAT(backport(), ExitsWith(0));
  const std::string before = everything();

  const Output again = backport();

  EXPECT_THAT(again, ExitsWith(0));
  EXPECT_THAT(again.out, Not(HasSubstr("appl")));
  EXPECT_EQ(everything(), before);
}

TEST_F(Backport, TakesOneFeatureWithShimAndSignOff) {
  ASSERT_THAT(backport({"--feature", "cm-skip", "--keep-abi", "--signoff"}), ExitsWith(0));

  EXPECT_THAT(subjects(), ElementsAre(HasSubstr("decline a device"), HasSubstr("module ABI"),
                                      HasSubstr("IB/cm: Skip")));
  EXPECT_THAT(git({"log", "-1", "--format=%B"}),
              testing::EndsWith("\n\nSigned-off-by: A Backporter <backporter@example.org>"));
}

using BackportOfExtras = WithGitTree;

TEST_F(BackportOfExtras, EachGoesInAloneWithWhatItNeeds) {
  copy_rdma_source("6.12");

  for (const Patch& patch : all_patches()) {
    if (patch.series != "extras") continue;
    git({"reset", "-q", "--hard", "base"});

    EXPECT_THAT(backport({"--feature", patch.feature}), ExitsWith(0)) << patch.name;
    EXPECT_THAT(state_of(patch, folder).state,
                testing::AnyOf(PatchState::kPresent, PatchState::kNeedless))
        << patch.name;
  }
}

// Stable 5.13 has the newer cm_alloc_msg() beside the older ib_cancel_mad().
TEST_F(Backport, ChoosesAVariantByTheFunctionThatItCalls) {
  const std::string newer = "ib_cancel_mad(cm_id_priv->msg)";
  edit(kCm, newer, "ib_cancel_mad(cm_id_priv->av.port->mad_agent, cm_id_priv->msg)");
  commit("stable");

  ASSERT_THAT(backport({"--feature", "rej-cancels-rep"}), ExitsWith(0));

  EXPECT_EQ(state_of(find_patch("cm-rej-cancels-rep"), folder).state, PatchState::kPresent);
  EXPECT_FALSE(contains(read_file(folder / kCm), newer));
}

TEST_F(Backport, PassesOverAFixThatTheTreeDoesNotNeed) {
  write("drivers/infiniband/sw/rxe/rxe_net.c", "/* The vendor's own */\n");
  commit("vendor");

  const Output output = backport({"--feature", "rxe-keep-qp1"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, HasSubstr("not needed"));
  EXPECT_THAT(subjects(), ElementsAre("vendor"));
}

TEST_F(Backport, FilesForGitAmPassCheckpatchAndGiveTheSameTree) {
  const fs::path out = scratch.path() / "out";
  const std::string before = everything();
  const Output written = backport({"--format-patch", out, "--signoff"});
  ASSERT_THAT(written, ExitsWith(0));
  EXPECT_THAT(written.out, Not(HasSubstr("applied")));
  EXPECT_EQ(everything(), before);
  Strings check = {rdma_source_of("6.1") / "scripts/checkpatch.pl",
                   "--no-tree",
                   "-q",
                   "--strict",
                   "--ignore",
                   "FILE_PATH_CHANGES,UNKNOWN_COMMIT_ID"};
  Strings am = {"am", "-q"};
  for (const fs::path& file : files_below(out)) {
    if (file.extension() != ".patch") continue;
    check.push_back(out / file);
    am.push_back(out / file);
  }

  EXPECT_THAT(capture({.argv = check, .cwd = out}), ExitsWith(0));
  git(am);
  const std::string applied = git({"rev-parse", "HEAD^{tree}"});
  git({"reset", "-q", "--hard", "base"});
  ASSERT_THAT(backport(), ExitsWith(0));
  EXPECT_EQ(git({"rev-parse", "HEAD^{tree}"}), applied);
}

TEST_F(Backport, SeriesWithTheExtrasCouldBePosted) {
  const fs::path out = scratch.path() / "out";
  ASSERT_THAT(backport(with_the_extras({"--format-patch", out})), ExitsWith(0));
  Strings check =
      words("--no-tree -q --strict --no-signoff --ignore FILE_PATH_CHANGES,UNKNOWN_COMMIT_ID");
  check.insert(check.begin(), rdma_source_of("6.1") / "scripts/checkpatch.pl");
  std::string mails;
  for (const fs::path& file : files_below(out)) {
    if (file.extension() != ".patch") continue;
    check.push_back(out / file);
    mails += read_file(out / file);
  }

  EXPECT_THAT(capture({.argv = check, .cwd = out}), ExitsWith(0));
  EXPECT_THAT(mails, testing::AllOf(HasSubstr("\nFixes: 6c52fdc244b5 (\""),
                                    Not(HasSubstr("Signed-off-by"))));
  EXPECT_THAT(
      read_file(out / "0000-cover-letter.txt"),
      testing::AllOf(HasSubstr("From: " + git({"log", "-1", "--format=%cn <%ce>"})),
                     testing::ContainsRegex("Subject: \\[PATCH 00/[0-9]+\\] RDMA: client-filter"),
                     HasSubstr("service-level, from patch 3:\n  Storage traffic"),
                     Not(HasSubstr("***"))));
}

TEST_F(Backport, DryRunAndConflictSayWhereAndChangeNothing) {
  ASSERT_THAT(backport({"--feature", "client-filter"}), ExitsWith(0));
  become_a_vendor();
  const std::string before = everything();

  for (const Strings& options : {Strings{"--dry-run"}, Strings{}}) {
    const Output output = backport(options);

    EXPECT_THAT(output, FailsSaying(kExitFailed, "--resolve"));
    EXPECT_THAT(output.out,
                testing::ContainsRegex("core-client-filter +client-filter +already there\n"
                                       "cm-skip-devices +cm-skip +conflicts in "
                                       "drivers/infiniband/core/cm.c: hunk #2, near line [0-9]+\n"
                                       "cma-service-level +service-level +applies\n"));
    EXPECT_EQ(everything(), before);
  }
}

TEST_F(Backport, StopsAtAConflictAndGoesOnOnceItIsResolved) {
  become_a_vendor();

  ASSERT_THAT(backport({"--resolve", "--signoff"}),
              FailsSaying(kExitFailed, "stopped at cm-skip-devices"));
  EXPECT_THAT(subjects(), SizeIs(2));
  EXPECT_THAT(backport(), FailsSaying(kExitLabError, "--continue or --abort"));
  ASSERT_THAT(backport({"--continue"}),
              FailsSaying(kExitLabError, std::string("conflict markers in ") + kCm));
  resolve();
  ASSERT_THAT(backport({"--continue"}), ExitsWith(0));

  EXPECT_THAT(subjects(), SizeIs(kFeaturePatches + 1));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
  EXPECT_THAT(git({"log", "--grep=IB/cm: Skip devices that", "-p"}),
              testing::AllOf(HasSubstr("Signed-off-by"), HasSubstr("+\t.is_supported")));
  for (const Strings& again : {Strings{"--continue"}, Strings{"--continue", "--allow-unbuilt"}})
    EXPECT_THAT(backport(again), FailsSaying(kExitLabError, "no backport has stopped"));
  EXPECT_THAT(backport({"--allow-unbuilt"}), FailsSaying(kExitLabError, "goes with --build"));
}

TEST_F(Backport, AbortGoesBackToTheStart) {
  edit("drivers/infiniband/core/cma_priv.h", "rdma_ucm_ece ece;", "rdma_ucm_ece ece[2];");
  commit("vendor");
  ASSERT_THAT(backport({"--resolve"}), FailsSaying(kExitFailed, "stopped at cma-service-level"));
  ASSERT_TRUE(fs::exists(folder / "drivers/infiniband/core/cma_sl.c"));

  ASSERT_THAT(backport({"--abort"}), ExitsWith(0));

  EXPECT_THAT(subjects(), ElementsAre("vendor"));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
}

TEST_F(Backport, RefusesATreeThatItWouldHarm) {
  const auto expect_refusal = [&](const std::string& message) {
    const std::string before = everything();
    EXPECT_THAT(backport(), FailsSaying(kExitLabError, message));
    EXPECT_EQ(everything(), before);
  };

  write("drivers/infiniband/core/cma_sl.c", "mine");
  expect_refusal("would overwrite drivers/infiniband/core/cma_sl.c");
  git({"config", "user.useConfigOnly", "true"});
  git({"config", "--unset", "user.email"});
  expect_refusal("set user.name and user.email");
  edit(kCm, "cm_add_one", "cm_add_two");
  expect_refusal(std::string("uncommitted changes (") + kCm);
  edit("include/rdma/ib_verbs.h", "uses_zero", "other");
  expect_refusal("621e55ff5b8e");
  fs::remove(folder / "Kconfig");
  expect_refusal("not a Linux source tree");
  fs::remove_all(folder / ".git");
  expect_refusal("not the top of a git work tree");
}

TEST_F(Backport, TreeWithTheListsFilterGetsTheHeaderThatItLacks) {
  take_the_lists_filter();

  const Output output = backport({"--feature", "cm-skip"});

  EXPECT_THAT(output, ExitsWith(0));
  EXPECT_THAT(output.out, HasSubstr("already there"));
  EXPECT_THAT(git({"show", "--stat", "HEAD"}), HasSubstr("include/rdma/ib_any_port.h"));
}

TEST_F(Backport, AnotherVersionOfAChangeIsAConflictThatNamesTheCause) {
  const auto expect_conflict = [&](const std::string& cause) {
    commit("vendor");
    const std::string before = everything();
    const Output output = backport();
    EXPECT_THAT(output, ExitsWith(kExitFailed));
    EXPECT_THAT(output.out, HasSubstr(cause));
    EXPECT_EQ(everything(), before);
    git({"reset", "-q", "--hard", "base"});
  };
  const auto declare = [&](const std::string& type) {
    edit("include/rdma/rdma_cm.h", "void rdma_set_service_type(",
         type +
             " rdma_set_service_level(struct rdma_cm_id *id, u8 sl);\nvoid rdma_set_service_type(");
  };

  declare("void");
  expect_conflict("another version of this change, which has \"void rdma_set_service_level(\"");
  declare("int");
  expect_conflict("lacks drivers/infiniband/core/cma_sl.h");
  edit("include/rdma/ib_verbs.h", "\tu8 no_kverbs_req:1;",
       "\tu8 no_kverbs_req:1;\n\tint (*is_supported)(void);");
  expect_conflict("lacks \"bool (*is_supported)(struct ib_device *\"");
  write("drivers/infiniband/sw/rxe/rxe_raw.c", "/* The vendor's own */\n");
  expect_conflict("rxe_raw.c: the tree has a file of its own with this name");
}

TEST_F(Backport, CommentsChooseNeitherAPatchNorAnAdaptation) {
  ASSERT_THAT(backport(), ExitsWith(0));
  const std::string plain = git({"diff", "--stat", "base", "HEAD"});
  const std::string raw = read_file(folder / "drivers/infiniband/sw/rxe/rxe_raw.c");
  git({"reset", "-q", "--hard", "base"});
  for (const char* file : {"include/rdma/ib_verbs.h", "include/rdma/rdma_cm.h",
                           "drivers/infiniband/sw/rxe/rxe_verbs.h"}) {
    write(file, read_file(folder / file) +
                    "/* (*is_supported), int rdma_set_service_level(), *cur_map_set; and\n"
                    " * (*fill_res_srq_entry_raw) are not here. */\n// Nor is struct rxe_mem {\n");
  }
  commit("comments");
  git({"tag", "-f", "base"});

  ASSERT_THAT(backport(), ExitsWith(0));

  EXPECT_EQ(git({"diff", "--stat", "base", "HEAD"}), plain);
  EXPECT_TRUE(read_file(folder / "drivers/infiniband/sw/rxe/rxe_raw.c") == raw);
}

TEST_F(Backport, AdaptationThatMatchesNothingIsAnError) {
  const fs::path copy = scratch.path() / "copy";
  fs::create_directory(copy);
  output_of({.argv = {"cp", "-R", "--parents", "drivers", "include", "tools/modules", copy},
             .cwd = install::data("")});
  const fs::path ours = copy / "drivers/rxe/rxe_raw.c";
  write_file(ours, replace_all(read_file(ours), "rxe_fill_srq_raw", "rxe_dump_srq"));

  EXPECT_THAT(capture({{copy / "tools/modules/apply.sh", folder,
                        copy / "drivers/patches/features/rxe-raw-dumps.patch"}}),
              FailsSaying(1, "matches nothing in drivers/rxe/rxe_raw.c"));
  EXPECT_EQ(git({"status", "--porcelain"}), "");
}

TEST_F(Backport, PatchThatTheTreeHasCannotBeLeftOut) {
  ASSERT_THAT(backport({"--feature", "reject-data"}), ExitsWith(0));

  EXPECT_THAT(lab({"verify", "-k", folder, "--without", "siw-reject-status"}),
              FailsSaying(kExitLabError, "has that change itself"));
}

TEST_F(Backport, StagingSkipsWhatTheTreeHas) {
  ASSERT_THAT(backport(), ExitsWith(0));
  edit("drivers/infiniband/core/cma_sl.c", "The service level", "The tree's own");
  const fs::path stage = scratch.path() / "stage";

  ASSERT_THAT(capture({{install::data("tools/modules/stage.sh"), folder, stage}}), ExitsWith(0));

  EXPECT_THAT(read_file(stage / "drivers/infiniband/core/cma_sl.c"), HasSubstr("The tree's own"));
  EXPECT_FALSE(contains(read_file(stage / "include/rdma/ib_verbs.h"), "has_is_supported"));
  EXPECT_TRUE(fs::exists(stage / "drivers/infiniband/core/client_log.c"));
}

}  // namespace
}  // namespace rdmalab
