// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <regex.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace rdmalab {

// A POSIX extended regular expression that ignores case. std::regex overflows its stack on a long
// line.
class Pattern {
 public:
  explicit Pattern(const std::string& expression) {
    if (regcomp(&compiled_, expression.c_str(), REG_EXTENDED | REG_ICASE) != 0)
      throw Error("bad pattern {}", expression);
  }
  Pattern(const Pattern&) = delete;
  Pattern& operator=(const Pattern&) = delete;
  ~Pattern() { regfree(&compiled_); }

  // The first match and then its groups, or nothing.
  Strings find(const std::string& text) const {
    std::vector<regmatch_t> found(compiled_.re_nsub + 1);
    if (regexec(&compiled_, text.c_str(), found.size(), found.data(), 0) != 0) return {};
    Strings groups;
    for (const auto& [start, end] : found)
      groups.push_back(start < 0 ? "" : std::string(text.begin() + start, text.begin() + end));
    return groups;
  }

  bool matches(const std::string& text) const { return !find(text).empty(); }

 private:
  regex_t compiled_{};
};

}  // namespace rdmalab
