// SPDX-License-Identifier: GPL-2.0
// What a guest's kernel has logged, and the faults in that.
#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "base/files.h"
#include "vm/faults.h"

namespace rdmalab {

struct LogLine {
  int64_t microseconds = -1;  // since the boot, if that is known
  std::string text = {};
  bool fault = false;
};

using LogLines = std::vector<LogLine>;

// As dmesg prints them.
std::string format_log(const LogLines& log);

// The file of --log, which guests share. A write that fails stops no guest.
class LogFile {
 public:
  explicit LogFile(const fs::path& path);

  void write(const std::string& text);
  // Throws the error of the first write that failed.
  void check() const;

 private:
  fs::path path_;
  Fd file_;
  std::mutex mutex_;
  std::exception_ptr error_;
};

// Where the whole log of a guest goes, if anywhere.
struct LogCopy {
  std::shared_ptr<LogFile> file = {};
  std::string prefix = {};  // of each line
};

// Watches one kernel's log, in bounded memory.
class KernelLog {
 public:
  explicit KernelLog(LogCopy copy = {}) : copy_(std::move(copy)) {}

  // Whole records of /dev/kmsg.
  void add_records(std::string_view records);
  // The console stands in only for records that are lost.
  void add_console(std::string_view data);
  // For a kernel that is dead: the end of its log as syslog(2) gives it, or else nothing.
  void add_last_words(std::string_view text);
  // A line of our own, for the copy alone.
  void remark(const std::string& text) const;

  bool is_copied() const { return copy_.file != nullptr; }
  bool has_fault() const { return !fault_.empty(); }
  // The first fault since the last call, with the lines around it. Empty if there was none.
  std::string take_fault() { return format_log(std::exchange(fault_, {})); }
  // Those of all faults since the last call.
  Strings take_titles() { return titles_.take(); }
  // From now on a stall is no fault.
  void doubt_stalls() { doubts_stalls_ = true; }
  bool doubts_stalls() const { return doubts_stalls_; }
  // The first line of the first such stall since the last call.
  std::string take_doubted() { return std::exchange(doubted_, {}); }
  // Whether the kernel has said since the last call that a taint ends its checks of locks.
  bool take_lockdep_off() { return std::exchange(lockdep_off_, false); }
  // The last lines logged since forget().
  LogLines recent() const { return last(recent_.size()); }
  void forget() { recent_.clear(); }
  // How many records the kernel has overwritten unread since the last call.
  int64_t take_lost() { return std::exchange(lost_, 0); }
  std::string tail(size_t count) const { return format_log(last(count)); }

 private:
  void add(LogLine line);
  // Adds those of `others` that come after our last line and before `end`.
  void fill_in(const std::deque<LogLine>& others, int64_t end);
  LogLines last(size_t count) const;

  LogCopy copy_;
  std::deque<LogLine> recent_, console_;
  std::string console_line_;
  LogLines fault_;
  FaultTitles titles_;
  bool doubts_stalls_ = false;
  bool lockdep_off_ = false;
  std::string doubted_;
  int64_t latest_ = -1;
  int64_t next_record_ = -1;
  int64_t lost_ = 0;
};

}  // namespace rdmalab
