// SPDX-License-Identifier: GPL-2.0
#include "host/patches.h"
#include "series/series.h"

namespace rdmalab {
namespace {

constexpr const char* kDiff =
    "--- a/include/rdma/x.h\n+++ b/include/rdma/x.h\n@@ -1,3 +1,3 @@\n \ta = 1;\n \n--- "
    "old\n+new\n";
constexpr const char* kHeaders =
    "From 1234 Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: [PATCH] x\n";

// What the patches make of x.h and y.h, which start alike.
std::string result_of(const std::string& text) {
  const ScratchFolder tree;
  const fs::path folder = tree.path() / "include/rdma";
  fs::create_directories(folder);
  for (const char* file : {"x.h", "y.h"}) write_file(folder / file, "\ta = 1;\n\n-- old\n");
  write_file(tree.path() / "my.patch", text);
  for (const UserPatch& patch : read_patches({tree.path() / "my.patch"}))
    apply_user_patch(patch, tree.path());
  return lines(read_file(folder / "x.h")).back() + " and " +
         lines(read_file(folder / "y.h")).back();
}

std::string utf16(const std::string& text) {
  std::string wide = "\xff\xfe";
  for (const char c : text) wide += {c, '\0'};
  return wide;
}

TEST(UserPatch, ReadsAlikeHoweverItWasSaved) {
  const std::string diff = kDiff;
  const std::string mail =
      std::string(kHeaders) + "\nWhy.\n---\n x.h | 2 +-\n\n" + diff + "-- \n2.39\n\n";
  const std::map<std::string, std::string> forms = {
      {"plain", diff},
      {"CRLF", replace_all(diff, "\n", "\r\n")},
      {"BOM", "\xef\xbb\xbf" + diff},
      {"UTF-16", utf16(replace_all(diff, "\n", "\r\n"))},
      {"no last newline", diff.substr(0, diff.size() - 1)},
      {"stripped spaces", replace_all(replace_all(diff, "\n \n", "\n\n"), "\n \t", "\n\t")},
      {"no prefix", replace_all(replace_all(diff, " a/", " "), " b/", " ")},
      {"diff -u",
       replace_all(diff, "a/include/rdma/x.h", "linux/include/rdma/x.h.orig\t2026-01-01 10:00")},
      {"mail", mail},
      {"interdiff", replace_all(mail, " x.h | 2 +-\n",
                                "Interdiff against v1:\n" +
                                    indent("diff --git a/include/rdma/y.h b/include/rdma/y.h\n" +
                                               replace_all(diff, "x.h", "y.h"),
                                           "  "))},
      {"Latin-1", "caf\xe9\n" + diff},
      {"CRLF mail", replace_all(mail, "\n", "\r\n")},
      {"quoted-printable", std::string(kHeaders) +
                               "Content-Transfer-Encoding: quoted-printable\n\n" +
                               replace_all(diff, "=", "=3D")}};

  for (const auto& form : forms) EXPECT_EQ(result_of(form.second), "new and -- old") << form.first;
}

TEST(UserPatch, MboxGivesItsPatchesInOrderWithoutTheCoverLetter) {
  const std::string second = replace_all(kDiff, "x.h", "y.h");
  const std::string mail = std::string(kHeaders) + "\ntext\n";

  EXPECT_EQ(result_of(mail + "\n" + mail + "---\n" + kDiff + "\n" + mail + "---\n" + second),
            "new and new");
}

TEST(UserPatch, PathThatLeavesTheTreeIsRefused) {
  EXPECT_THAT(error_of([] { result_of(replace_all(kDiff, "rdma/x.h", "../../x")); }),
              HasSubstr("not in a kernel tree"));
}

std::string mail_about(const std::string& subject, const std::string& file,
                       const std::string& sender = "author@example.org") {
  return mail_of(subject, replace_all(kDiff, "x.h", file), sender);
}

using PatchInput = WithFolder;

Strings files_changed_by(const Strings& names) {
  Strings files;
  for (const UserPatch& patch : read_patches(names))
    files.push_back(fs::path(patch.files.at(0).paths.at(0)).filename());
  return files;
}

TEST_F(PatchInput, ThreadGivesTheAuthorsNewestCompleteRevisionInOrder) {
  const std::string thread =
      mail_about("[PATCH 1/2] First", "old1") + mail_about("[PATCH 2/2] Second", "old2") +
      mail_about("[PATCH v2 2/2] Second", "two") + mail_about("[PATCH v2 0/2] Cover", "interdiff") +
      mail_about("[PATCH v2 1/2] First", "one") +
      mail_about("Re: [PATCH v2 1/2] First", "review", "reviewer@example.org") +
      mail_about("[PATCH v3 1/2] First", "lone");

  EXPECT_THAT(files_changed_by({write("t.mbox.gz", output_of({{"gzip"}}, thread))}),
              testing::ElementsAre("one", "two"));
}

TEST_F(PatchInput, FilesFoldersAndQuiltSeriesReadAlike) {
  const Strings files = {write("mails/0000-cover-letter.patch", mail_of("[PATCH 0/2] Cover", "")),
                         write("mails/0001-b.patch", mail_about("[PATCH 1/2] First", "one")),
                         write("mails/0002-a.patch", mail_about("[PATCH 2/2] Second", "two"))};
  write("quilt/patches/z", replace_all(kDiff, "x.h", "one"));
  write("quilt/patches/a", replace_all(kDiff, "x.h", "two"));
  const fs::path series = write("quilt/patches/series", "# mine\r\nz -p1\r\n\r\na # last\r\n");

  for (const Strings& names :
       {files, {folder / "mails"}, {folder / "quilt"}, Strings{series.string()}})
    EXPECT_THAT(files_changed_by(names), testing::ElementsAre("one", "two")) << names[0];
  write(series, "z\nlost\n");
  EXPECT_THAT(error_of([&] { read_patches({series}); }),
              HasSubstr("lists lost, and there is no such file"));
}

TEST(UserPatch, RefusalNamesItsCause) {
  const std::string diff = kDiff;
  const std::map<std::string, std::string> causes = {
      {mail_of("[PATCH] A", diff) + mail_of("[PATCH] B", diff), "already applied"},
      {replace_all(diff, "\t", "        "), "white space"},
      {replace_all(diff, "\n \t", "\n"), "white space"},
      {replace_all(diff, "\n", "  \n"), "white space"},
      {replace_all(diff, "\n", " "), "line breaks"},
      {replace_all(diff, "old", "other"), "a conflict in include/rdma/x.h, hunk 1"},
      {replace_all(diff, "x.h", "z.h"), "z.h: there is no such file"}};

  for (const auto& cause : causes)
    EXPECT_THAT(error_of([&] { result_of(cause.first); }), HasSubstr(cause.second)) << cause.first;
}

// What is said of a hunk with that heading and those lines, in a file of two functions.
std::string landing_of(const std::string& heading, const std::string& hunk) {
  const ScratchFolder tree;
  write_file(
      tree.path() / "a.c",
      "static int first_function_with_a_long_name(int a)\n{\n\tone();\n\ttwo();\nout:\n\tthree();\n"
      "\tfour();\n}\n\nvoid *second(void)\n{\n\tfive();\n\tsix();\n}\n");
  const std::string diff =
      fmt::format("--- a/a.c\n+++ b/a.c\n@@ -3,4 +3,5 @@ {}\n{}", heading, hunk);
  std::string said;
  const std::string refusal = error_of(
      [&] { said = join(apply_user_patch(parse_diff("my.patch", diff), tree.path()), "\n"); });
  return refusal == "no error" ? said : refusal;
}

TEST(UserPatch, FuzzIsReportedAndMustStayInTheFunctionThatIsNamed) {
  const std::string fuzzy = " \tother();\n \tthree();\n+\tnew();\n \tfour();\n }\n";
  const std::string landed =
      "my.patch: hunk 1 needed fuzz 1, and landed at a.c:7, in first_function_with_a_long_name()";

  for (const char* heading : {"int first_function_with_a_long_name(long b)",
                              "static int first_function_with_a_l", "out:", ""})
    EXPECT_EQ(landing_of(heading, fuzzy), landed) << heading;
  EXPECT_THAT(landing_of("void *second(void)", fuzzy),
              testing::StartsWith(landed + ". It belongs in second(), so it is refused"));
  EXPECT_EQ(landing_of("int elsewhere(void)", replace_all(fuzzy, "\tother();", "out:")), "");
  // The context, and not the heading, names this hunk's function.
  EXPECT_THAT(landing_of("int elsewhere(void)",
                         " void *second(int a)\n {\n+\tnew();\n \tfive();\n \tsix();\n"),
              testing::EndsWith("a.c:12, in second()"));
}

TEST(LabPatch, FuzzIsReportedOnEveryRun) {
  const std::string file = "drivers/infiniband/sw/rxe/rxe_cq.c";
  const Strings code = lines(read_file(rdma_source_of("6.1") / file));
  const auto include =
      std::ranges::find_if(code, [](const auto& line) { return line.starts_with("#include \""); });
  const std::string diff = fmt::format(
      "--- a/{0}\n+++ b/{0}\n@@ -1,4 +1,5 @@\n /* no */\n {1}\n+/* new */\n {2}\n /* no */\n", file,
      include[0], include[1]);

  for (int run = 0; run < 2; ++run)
    EXPECT_THAT(lab({"run", "--patch", "-", "--", "true"}, diff),
                FailsSaying(0, "needed fuzz 1, and landed at " + file));
}

TEST(UserPatch, BrokenInputIsNamed) {
  EXPECT_THAT(error_of([] { result_of("hello\n"); }), HasSubstr("my.patch holds no unified diff"));
  EXPECT_THAT(error_of([] { result_of(replace_all(kDiff, "+new\n", "")); }),
              HasSubstr("cut short"));
  EXPECT_THAT(error_of([] { read_patches({"/dev/zero"}); }), HasSubstr("limit of 16 MiB"));
}

}  // namespace
}  // namespace rdmalab
