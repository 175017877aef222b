// SPDX-License-Identifier: GPL-2.0
#include "vm/kernel_log.h"

#include <fcntl.h>

#include "base/codec.h"

namespace rdmalab {
namespace {

constexpr size_t kLongestLine = 4096;
constexpr size_t kRecentLines = 4000;
constexpr size_t kLinesBeforeFault = 10;
constexpr size_t kFaultLines = 300;
constexpr int64_t kMicroseconds = 1'000'000;

// A priority is the facility times eight, plus the level. No program can write facility 0.
bool is_kernels(std::string_view priority) {
  return parse_integer(priority).value_or(8) < 8;
}

// /dev/kmsg writes a newline as \x0a, and likewise the backslash and all that is not ASCII.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; (at = text.find("\\x")) != std::string_view::npos && at + 4 <= text.size();
       text.remove_prefix(at + 4)) {
    plain.append(text.substr(0, at)) +=
        static_cast<char>(parse_integer(text.substr(at + 2, 2), 16).value_or('?'));
  }
  return plain.append(text);
}

// Takes a field such as "[ 1.000000]" off the front of `line`, if it is there.
std::string take_field(std::string_view& line, char open, const char* allowed, char close) {
  const size_t end = line.find_first_not_of(allowed, 1);
  if (!line.starts_with(open) || end == std::string_view::npos || line[end] != close) return {};
  return trim(std::exchange(line, line.substr(end + 1)).substr(1, end - 1));
}

// As "<4>[ 1.000000][ T99] text", where the time and the caller are optional.
LogLine parse_syslog(std::string_view line) {
  const std::string priority = take_field(line, '<', "0123456789", '>');
  const std::string time = take_field(line, '[', " .0123456789", ']');
  if (!(time + take_field(line, '[', " TC0123456789", ']')).empty() && line.starts_with(' '))
    line.remove_prefix(1);
  LogLine parsed{parse_integer(replace_all(time, ".", "")).value_or(-1), std::string(line)};
  parsed.fault = is_kernels(priority) && is_fault(parsed.text);
  return parsed;
}

void push_bounded(std::deque<LogLine>& log, LogLine line) {
  log.push_back(std::move(line));
  if (log.size() > kRecentLines) log.pop_front();
}

}  // namespace

std::string format_log(const LogLines& log) {
  std::string text;
  for (const LogLine& line : log) {
    const int64_t time = line.microseconds;
    if (time >= 0) text += fmt::format("[{:5}.{:06}] ", time / kMicroseconds, time % kMicroseconds);
    text += line.text + "\n";
  }
  return printable(text);
}

LogFile::LogFile(const fs::path& path)
    : path_(path), file_(open_file(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND)) {}

void LogFile::write(const std::string& text) {
  const std::scoped_lock guard(mutex_);
  try {
    if (!error_) write_all(file_.get(), text, "cannot write " + path_.string());
  } catch (const std::system_error&) {
    error_ = std::current_exception();
  }
}

void LogFile::check() const {
  if (error_) std::rethrow_exception(error_);
}

void KernelLog::add_records(std::string_view records) {
  // Each is "priority,number,time,flags;text". Lines that begin with a space have its properties.
  for (const std::string& record : split(records, '\n')) {
    const size_t semicolon = record.find(';');
    const Strings head = split(record.substr(0, semicolon), ',');
    if (record.starts_with(' ') || head.size() < 3) continue;
    const int64_t number = parse_integer(head[1]).value_or(0);
    const int64_t time = parse_integer(head[2]).value_or(-1);
    if (number < next_record_) continue;
    if (next_record_ >= 0 && number > next_record_) {
      lost_ += number - next_record_;
      add({.text = fmt::format("rdmalab: {} records are lost here", number - next_record_)});
      fill_in(console_, time);
    }
    next_record_ = number + 1;

    // A later line of a message may be anything that the kernel quotes.
    bool begins = is_kernels(head[0]);
    for (const std::string& text : split(unescaped(record.substr(semicolon + 1)) + "\n", '\n')) {
      add({time, text, begins && is_fault(text)});
      begins = begins && text.empty();
    }
  }
}

void KernelLog::add_console(std::string_view data) {
  for (const char c : data) {
    if (c == '\n') {
      push_bounded(console_, parse_syslog(std::exchange(console_line_, {})));
    } else if (c != '\r' && console_line_.size() < kLongestLine) {
      console_line_ += c;
    }
  }
}

void KernelLog::add_last_words(std::string_view text) {
  std::deque<LogLine> log;
  for (const std::string& line : lines(text)) log.push_back(parse_syslog(line));
  fill_in(log.empty() ? std::exchange(console_, {}) : log, INT64_MAX);
}

void KernelLog::fill_in(const std::deque<LogLine>& others, int64_t end) {
  const int64_t start = latest_;
  for (const LogLine& line : others) {
    const int64_t time = line.microseconds;
    if (time < 0 ? end == INT64_MAX : start < time && time < end) add(line);
  }
}

void KernelLog::remark(const std::string& text) const {
  if (copy_.file) copy_.file->write(copy_.prefix + printable("rdmalab: " + text + "\n"));
}

void KernelLog::add(LogLine line) {
  if (copy_.file) copy_.file->write(copy_.prefix + format_log({line}));
  latest_ = std::max(latest_, line.microseconds);
  if (line.fault && doubts_stalls_ && is_stall(line.text)) {
    line.fault = false;
    if (doubted_.empty()) doubted_ = format_log({line});
  }
  if (line.text == "Disabling lock debugging due to kernel taint") lockdep_off_ = true;
  titles_.add(line.text, line.fault);
  if (fault_.empty() && line.fault) fault_ = last(kLinesBeforeFault);
  if (fault_.empty() ? line.fault : fault_.size() < kFaultLines) fault_.push_back(line);
  push_bounded(recent_, std::move(line));
}

LogLines KernelLog::last(size_t count) const {
  return {recent_.end() - static_cast<long>(std::min(count, recent_.size())), recent_.end()};
}

}  // namespace rdmalab
