// SPDX-License-Identifier: GPL-2.0
#include "modules/user_patch.h"

#include "host/tool.h"

namespace rdmalab {
namespace {

constexpr const char* kDiff =
    "--- a/include/rdma/x.h\n+++ b/include/rdma/x.h\n@@ -1,3 +1,3 @@\n \ta = 1;\n \n--- "
    "old\n+new\n";
constexpr const char* kHeaders =
    "From 1234 Mon Sep 17 00:00:00 2001\nFrom: A <a@example.org>\nSubject: [PATCH] x\n";

std::string diff_in(const std::string& text) {
  std::string all;
  for (const UserPatch& patch : parse_patches("my.patch", text)) all += patch.diff;
  return all;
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
      {"CRLF mail", replace_all(mail, "\n", "\r\n")},
      {"quoted-printable", std::string(kHeaders) +
                               "Content-Transfer-Encoding: quoted-printable\n\n" +
                               replace_all(diff, "=", "=3D")}};

  for (const auto& form : forms) EXPECT_EQ(diff_in(form.second), diff) << form.first;
}

TEST(UserPatch, MboxGivesItsPatchesInOrderWithoutTheCoverLetter) {
  const std::string second = replace_all(kDiff, "x.h", "y.h");
  const std::string mail = std::string(kHeaders) + "\ntext\n";

  EXPECT_EQ(diff_in(mail + "\n" + mail + "---\n" + kDiff + "\n" + mail + "---\n" + second),
            kDiff + second);
}

TEST(UserPatch, OutsideTheStagedFoldersIsToldToUseATree) {
  for (const char* path : {"net/core/dev.c", "include/rdma/../../../x", "include/rdmax/x.h"}) {
    EXPECT_THAT(error_of([&] { diff_in(replace_all(kDiff, "include/rdma/x.h", path)); }),
                HasSubstr("-k PATH"))
        << path;
  }
}

TEST(UserPatch, BrokenInputIsNamed) {
  EXPECT_THAT(error_of([] { diff_in("hello\n"); }), HasSubstr("my.patch holds no unified diff"));
  EXPECT_THAT(error_of([] { diff_in(replace_all(kDiff, "+new\n", "")); }), HasSubstr("cut short"));
  EXPECT_THAT(error_of([] { read_patches({"/dev/zero"}); }), HasSubstr("limit of 16 MiB"));
}

}  // namespace
}  // namespace rdmalab
