// SPDX-License-Identifier: GPL-2.0
// Patches for tests, made from the source at hand.
#pragma once

#include "host/tool.h"

namespace rdmalab {

inline const std::string kRxeFile = "drivers/infiniband/sw/rxe/rxe_cq.c";

// From `file`, which holds `before`, to `after`.
inline std::string diff_of(const std::string& file, const std::string& before,
                           const std::string& after) {
  const ScratchFolder folder;
  put_file(folder.path() / "a" / file, before);
  put_file(folder.path() / "b" / file, after);
  return capture({.argv = {"diff", "-up", "--label", "a/" + file, "--label", "b/" + file,
                           "a/" + file, "b/" + file},
                  .cwd = folder.path()})
      .out;
}

inline std::string source_text(const std::string& file, const std::string& kernel = "6.1") {
  Cache cache;
  return read_file(whole_source(cache, kernel_named(kernel)) / file);
}

inline std::string replacing(const std::string& file, const std::string& from,
                             const std::string& to, const std::string& kernel = "6.1") {
  const std::string text = source_text(file, kernel);
  EXPECT_THAT(text, HasSubstr(from));
  return diff_of(file, text, replace_all(text, from, to));
}

// Code by which modinfo shows the field `name`.
inline std::string mark_of(const std::string& name) {
  return fmt::format("#include <linux/module.h>\nMODULE_INFO({}, \"yes\");\n", name);
}

inline std::string marking(const std::string& file, const std::string& name = "mended",
                           const std::string& kernel = "6.1") {
  const std::string text = source_text(file, kernel);
  return diff_of(file, text, text + mark_of(name));
}

inline std::string mail_of(const std::string& subject, const std::string& diff,
                           const std::string& sender = "author@example.org",
                           const std::string& headers = "") {
  return fmt::format(
      "From x Mon Sep 17 00:00:00 2001\nFrom: An Author <{}>\nSubject: {}\n"
      "Date: Tue, 1 Dec 2026 10:00:00 +0100\n{}\nWhy.\n---\n{}\n",
      sender, subject, headers, diff);
}

}  // namespace rdmalab
