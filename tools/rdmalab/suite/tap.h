// SPDX-License-Identifier: GPL-2.0
// The Test Anything Protocol, and the kernel's dialect of it.
#pragma once

#include "base/process.h"
#include "suite/result.h"

namespace rdmalab {

inline constexpr size_t kMostTapTests = 10'000;

// Reads a program's output as it comes, in bounded memory. Indented subtests count as comments.
class TapReader {
 public:
  struct Point {
    Result result;  // named by its description
    size_t offset;  // of its line in the output
  };

  void add_output(std::string_view data);
  void add_errors(std::string_view data) { note(data); }
  // At the end of the output.
  void finish();

  const std::vector<Point>& points() const { return points_; }
  // Why the output as a whole shows a failure, such as a plan that is not kept. Empty if it does
  // not.
  std::string flaw() const;
  // The reason, if the plan is to run nothing.
  const std::optional<std::string>& skipped() const { return skipped_; }

 private:
  void take_line(std::string line);
  void add_point(bool ok, const std::string& rest);
  void note(std::string_view text);

  std::vector<Point> points_;
  std::set<std::string> names_;
  std::string line_, comments_, bail_, running_;
  size_t offset_ = 0, line_offset_ = 0, count_ = 0;
  bool has_version_ = false;
  std::optional<int64_t> plan_;
  std::optional<std::string> skipped_;
  Clock::time_point last_ = Clock::now();
};

}  // namespace rdmalab
