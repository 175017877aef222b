// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/process.h"

namespace rdmalab {

// A line of progress on standard error.
void progress(const std::string& text);
// The same for what several sets or guests of one run would each say.
void progress_once(const std::string& text);

// A piece of long work, whose commands write to one log.
class Step {
 public:
  // Children hold `lock` too, so that work is not shared with orphans of a killed run.
  Step(std::string title, fs::path log, int lock = -1);
  // Throws the cause and the log's path if the command fails.
  void run(Command command);
  // That many are still to be compiled, so progress can be a share of them. Zero if it is not
  // known.
  void expect_files(size_t count);

 private:
  std::string title_;
  fs::path path_;
  Fd log_;
  int lock_;
  size_t files_ = 0;
  Clock::time_point start_ = Clock::now();
};

}  // namespace rdmalab
