// SPDX-License-Identifier: GPL-2.0
// Upstream's fixes, taken from the difference between two of Debian's point releases.

#include "host/git_tree.h"
#include "host/patches.h"
#include "series/diff.h"

namespace rdmalab {
namespace {

const std::string kRxeFolder = "drivers/infiniband/sw/rxe/";

class SlowRealFix : public WithGitTree {
 protected:
  void SetUp() override {
    Cache cache;
    try {
      old_["6.1"] = debian_source(cache, {"", "6.1", "bookworm", "", ""}, "6.1.176-1");
      new_["6.1"] = debian_source(cache, {"", "6.1", "bookworm-security", "", ""}, "6.1.195-1");
      old_["5.10"] = debian_source(cache, {"", "5.10", "bullseye", "", ""}, "5.10.223-1");
      new_["5.10"] = debian_source(cache, {"", "5.10", "bullseye-security", "", ""}, "5.10.262-1");
    } catch (const Error& error) {
      GTEST_SKIP() << "the mirror no longer has a point release: " << error.what();
    }
  }

  // The hunks that have `text` in them.
  std::string fix_of(const std::string& series, const Strings& files,
                     const std::string& text) const {
    std::string fix;
    for (const std::string& file : files) {
      fix += fmt::format("--- a/{0}\n+++ b/{0}\n", file);
      const UserPatch all = parse_diff(file, diff_of(file, read_file(old_.at(series) / file),
                                                     read_file(new_.at(series) / file)));
      for (const Strings& hunk : all.files.at(0).hunks) {
        if (contains(join(hunk, "\n"), text)) fix += join(hunk, "\n") + "\n";
      }
    }
    return fix;
  }

  // The lab's 6.1 has the fixes, and its 5.10 lacks them.
  void expect_proof(const std::string& series, const std::string& fix, const std::string& bug,
                    const std::string& symptom) const {
    const Output output =
        lab({"prove", "-k", series, "--stock", series == "6.1" ? "--revert" : "--patch", "-", "--",
             tool().parent_path() / "reproduce", bug},
            fix);
    EXPECT_THAT(output, ExitsWith(0));
    EXPECT_THAT(output.out, testing::ContainsRegex("before: failed 3 of 3.*" + symptom));
  }

  std::map<std::string, fs::path> old_, new_;
};

TEST_F(SlowRealFix, ShrinkingAFilledSrq) {  // 503a5e4690ae
  expect_proof("6.1", fix_of("6.1", {kRxeFolder + "rxe_srq.c"}, "err2"), "srq-shrink",
               "NULL pointer.*rxe_verbs.c:[0-9]+");
}

TEST_F(SlowRealFix, WindowAcrossPds) {  // fbbe1d5cd7d4
  expect_proof("6.1", fix_of("6.1", {kRxeFolder + "rxe_mw.c"}, "different PD"), "window-pd",
               "another PD");
}

TEST_F(SlowRealFix, QpWithABoundWindow) {  // 9e61a2ac6590
  expect_proof(
      "6.1",
      fix_of("6.1", {kRxeFolder + "rxe_mw.c", kRxeFolder + "rxe_qp.c", kRxeFolder + "rxe_verbs.h"},
             "mw_bind_num"),
      "window-qp", "WARNING.*rxe_pool.c:[0-9]+");
}

TEST_F(SlowRealFix, PathThatJustFits) {  // 8049741ac93a
  expect_proof("6.1", fix_of("6.1", {"drivers/infiniband/core/ucma.c"}, "out_len >="), "path-query",
               "left out");
}

TEST_F(SlowRealFix, ReadWithABadLkey) {  // dc07628bd2bb
  expect_proof("5.10", fix_of("5.10", {kRxeFolder + "rxe_comp.c"}, "IB_WC_LOC_PROT_ERR"),
               "read-lkey", "WARNING.*rxe_comp.c:[0-9]+");
}

TEST_F(SlowRealFix, HugeWqeSize) {  // 1956f0a74ccf, 58b604dfc7bb
  const Strings file = {"drivers/infiniband/core/uverbs_cmd.c"};
  expect_proof("5.10", fix_of("5.10", file, "kmalloc(cmd.wqe_size"), "send-size",
               "WARNING.*page_alloc.c");
  expect_proof("5.10", fix_of("5.10", file, "kmalloc(wqe_size"), "receive-size",
               "WARNING.*page_alloc.c");
}

TEST_F(SlowRealFix, SrqFixIsBackportedThroughItsConflict) {
  const std::string file = kRxeFolder + "rxe_srq.c";
  // Upstream's file is like that of 6.12, of which the mirror has no release without the fix. So
  // its parent gets the error path of the old 6.1. The fix in 6.1's own form would merge cleanly.
  const std::string fixed = read_file(rdma_source_of("6.12") / file);
  const std::string path = text_between(read_file(old_["6.1"] / file), "\nerr2:", "}");
  std::string parent = fixed;
  const size_t exit = parent.find("return err", parent.find("rxe_queue_resize("));
  parent.insert(parent.find("\n}", exit) + 1, "\nerr2:" + path);
  write(file, parent.replace(exit, strlen("return err"), "goto err2"));
  start_history();
  write(file, fixed);
  commit("Keep the queue");
  git({"clone", "-q", "--bare", ".", scratch.path() / "upstream"});
  git({"checkout", "-q", "--orphan", "old"});
  write(file, read_file(old_["5.10"] / file));
  commit("5.10");

  ASSERT_THAT(backport({"--upstream", scratch.path() / "upstream", "HEAD", "--resolve"}),
              ExitsWith(kExitFailed));
  git({"checkout", "--ours", file});
  const std::string text = read_file(folder / file);
  write(file,
        replace_all(text.substr(0, text.rfind("\nerr2:")), "goto err2", "return err") + "}\n");
  const Output done = backport({"--continue"});
  ASSERT_THAT(done, ExitsWith(0));
  EXPECT_THAT(done.out, HasSubstr("differs from upstream"));

  expect_proof("5.10", git({"format-patch", "-1", "--stdout"}), "srq-shrink", "NULL pointer");
}

}  // namespace
}  // namespace rdmalab
