// SPDX-License-Identifier: GPL-2.0
// Where in a file a hunk belongs. A `start` is the number of the line on which the hunk begins.
#pragma once

#include "base/text.h"

namespace rdmalab {

class Landing {
 public:
  Landing(const Strings& hunk, bool reverse, std::string file, const std::string& content);

  bool belongs_at(int64_t start) const { return is_home_[lines_above_change(start)]; }
  // Whether that is in a function other than the one which the hunk names.
  bool strays_at(int64_t start) const;
  // Whether the file has the function that the hunk names.
  bool has_its_function() const { return std::ranges::count(is_home_, true) > 0; }
  // As "in one()" and "a.c:7, in other()".
  const std::string& function() const { return function_; }
  std::string place_at(int64_t start) const;
  // Whether most of the lines that the hunk expects are also at another place where it may be.
  bool resembles_another_place(int64_t start) const;
  // The hunk, and the numbered lines of the file that are most like those which it expects.
  std::string beside_nearest_lines() const;

 private:
  size_t lines_above_change(int64_t start) const;
  int64_t nearest() const;

  Strings hunk_;
  std::string file_;
  Strings code_;
  Strings expected_;
  std::string function_;
  std::vector<bool> is_home_, is_inside_;  // after each count of lines
  int64_t context_ = 0;                    // the lines above its first change
  int64_t stated_ = 1;
};

}  // namespace rdmalab
