// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <sys/types.h>

#include <chrono>
#include <map>

#include "base/files.h"

namespace rdmalab {

using Clock = std::chrono::steady_clock;

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

struct Command {
  Strings argv;
  std::map<std::string, std::string> env = {};  // on top of ours
  fs::path cwd = {};
  int in = -1;  // /dev/null
  int out = STDOUT_FILENO;
  int err = STDERR_FILENO;
  std::vector<int> inherit = {};
  Strings unset = {};     // of our variables
  bool only_env = false;  // it gets none of ours
};

// A child that does not outlive this object, nor the thread that made it.
class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // The status as a shell gives it.
  int wait();
  std::optional<int> wait_for(std::chrono::milliseconds limit);
  // How long the busiest of its threads has been ready to run, and has had no core.
  Clock::duration time_starved() const;
  // Zero once it has ended.
  double cpu_seconds() const;
  // Once it has ended: the most memory that it, or one of its own children, had at a time.
  long peak_kib() const { return peak_kib_; }

 private:
  pid_t pid_ = -1;
  Fd exited_;
  std::optional<int> status_;
  long peak_kib_ = 0;
};

struct Output {
  int status = 0;
  std::string out;
  std::string err;
};

// Looks in the sbin folders too. Empty if it is not installed.
fs::path find_program(const std::string& name);
Output capture(Command command, std::string_view input = {});
// The standard output of a command that must succeed.
std::string output_of(const Command& command, std::string_view input = {});
std::string environment(const char* name, const std::string& fallback = {});
unsigned cpu_count();

}  // namespace rdmalab
