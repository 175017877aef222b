// SPDX-License-Identifier: GPL-2.0
#include "host/patches.h"
#include "series/apply.h"
#include "series/diff.h"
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

TEST(UserPatch, ReadsAlikeHoweverItWasSaved) {
  const std::string diff = kDiff;
  const std::string mail =
      std::string(kHeaders) + "\nWhy.\n---\n x.h | 2 +-\n\n" + diff + "-- \n2.39\n\n";
  const std::map<std::string, std::string> forms = {
      {"plain", diff},
      {"CRLF", replace_all(diff, "\n", "\r\n")},
      {"BOM", "\xef\xbb\xbf" + diff},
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

TEST(UserPatch, SpaceAfterEveryLineIsNamedAndIsNoPartOfAName) {
  const std::string header = "diff --git a/include/rdma/x.h b/include/rdma/x.h\n";
  const std::string added = "--- /dev/null\n+++ b/include/rdma/z.h\n@@ -0,0 +1 @@\n+new\n";

  for (const std::string& text : {header + kDiff, added, mail_of("[PATCH] A", header + kDiff)}) {
    EXPECT_THAT(error_of([&] { result_of(replace_all(text, "\n", " \n")); }),
                HasSubstr("white space at the end of every line"));
  }
  EXPECT_EQ(result_of(replace_all(header + kDiff, ".h\n", ".h \n")), "new and -- old");
}

// Sets a variable of the environment for a while.
struct Exported {
  Exported(const char* variable, const std::string& value) : name(variable) {
    setenv(name, value.c_str(), 1);
  }
  ~Exported() { unsetenv(name); }
  const char* name;
};

TEST_F(PatchInput, SettingsOfGitChangeNothing) {
  const fs::path mail =
      write("mail", replace_all(mail_of("[PATCH] Caf\u00e9", kDiff, "a@example.org",
                                        "Content-Type: text/plain; charset=UTF-8\n"),
                                "Why", "Caf\u00e9"));
  const std::string bad =
      write("config", "[apply]\nwhitespace = odd\n[i18n]\ncommitEncoding = latin1\n");
  const std::map<const char*, std::string> settings = {
      {"GIT_CONFIG_GLOBAL", bad},
      {"GIT_CONFIG_SYSTEM", bad},
      {"GIT_CONFIG_PARAMETERS", "'i18n.commitEncoding=latin1'"},
      {"GIT_CONFIG_COUNT", "1"}};
  const Exported key("GIT_CONFIG_KEY_0", "i18n.commitEncoding"), to("GIT_CONFIG_VALUE_0", "latin1");

  for (const auto& [name, value] : settings) {
    const Exported setting(name, value);
    EXPECT_EQ(read_patches({mail}).at(0).body, "Caf\u00e9.") << name;
  }
}

TEST_F(PatchInput, SettingsOfGnuPatchChangeNothing) {
  const Exported posix("POSIXLY_CORRECT", "1");
  write("gone.c", "old\n");

  apply_user_patch(parse_diff("x", "--- a/gone.c\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"), folder);

  EXPECT_FALSE(fs::exists(folder / "gone.c"));
}

std::string function_of(const std::string& name, const std::string& middle) {
  return fmt::format(
      "int {}(void)\n{{\n\tint a;\n\tint "
      "b;\n\tone();\n\ttwo();\n\tthree();\n{}\tfour();\n\tfive();\n\tsix();\n}}\n\n",
      name, middle);
}

// What is said of `diff` on a file a.c with that content.
std::string verdict_on(const std::string& content, const std::string& diff) {
  const ScratchFolder tree;
  write_file(tree.path() / "a.c", content);
  return error_of([&] { apply_user_patch(parse_diff("my.patch", diff), tree.path()); });
}

TEST(UserPatch, FailedHunkIsShownBesideTheNearestLines) {
  const std::string diff =
      diff_of("a.c", function_of("mine", "\told();\n"), function_of("mine", ""));

  EXPECT_THAT(
      verdict_on(function_of("twin", "\tother();\n") + function_of("mine", "\tours();\n"), diff),
      testing::ContainsRegex(
          "-\told\\(\\);.*nearest lines.*\n +20   \tthree\\(\\);\n +21 ! \tours"));
}

TEST(UserPatch, IsAlreadyAppliedOnlyIfTheTreeHasTheChange) {
  const std::string old = function_of("mine", "\told();\n"),
                    fixed = function_of("mine", "\tnew();\n");
  const std::string diff = diff_of("a.c", old, fixed), twin = function_of("twin", "\tnew();\n");
  const std::string drifted = replace_all(old, "three", "ours");
  const std::string mode = "diff --git a/a.c b/a.c\nold mode 100644\nnew mode 100755\n";
  const std::map<std::string, std::pair<std::string, std::string>> lacking = {
      {"in another function", {drifted + twin, diff}},
      {"at the same line of another function", {twin + drifted, diff}},
      {"no function is named", {drifted + twin, replace_all(diff, " int mine(void)", "")}},
      {"with fuzz", {replace_all(fixed, "one", "ours"), diff}},
      {"no context", {drifted, "--- a/a.c\n+++ b/a.c\n@@ -3 +2,0 @@\n-\tint c;\n"}},
      {"not the mode", {fixed, mode + diff}}};

  // diff names the function above a hunk even if that has ended.
  const std::string below = old + "#define A\n#define B\n#define C\n";
  const std::string longer = below + "#define D\n#define E\n", shorter = below + "#define E\n";

  EXPECT_THAT(verdict_on(shorter, diff_of("a.c", longer, shorter)), HasSubstr("already applied"));
  for (const auto& [name, input] : lacking)
    EXPECT_THAT(verdict_on(input.first, input.second), HasSubstr("does not apply")) << name;
  EXPECT_THAT(verdict_on(function_of("twin", "\tother();\n") + fixed, diff),
              HasSubstr("already applied"));
}

TEST(SlowPatch, FuzzIsReportedOnEveryRun) {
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
