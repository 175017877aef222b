// SPDX-License-Identifier: GPL-2.0
#include "vm/console.h"

namespace rdmalab {
namespace {

constexpr size_t kLongestLine = 4096;
constexpr size_t kRecentLines = 4000;
constexpr size_t kFaultLines = 300;

// As in "divide error: 0000 [#1] SMP". Only later kernels put "Oops: " before the trap's name.
bool begins_an_oops(std::string_view message) {
  const size_t colon = message.find(": ");
  return colon != std::string::npos && message.find(" [#1]") == colon + 6;
}

}  // namespace

std::string_view message_of(std::string_view line) {
  while (line.starts_with('[') && line.find_first_not_of(" .0123456789TC", 1) == line.find(']') &&
         contains(line, "]")) {
    line.remove_prefix(line.find(']') + 1);
  }
  return line.starts_with(' ') ? line.substr(1) : line;
}

bool is_fault(std::string_view line) {
  static const Strings kStarts = {"WARNING: ",
                                  "BUG: ",
                                  "BUG ",
                                  "kernel BUG at ",
                                  "Oops: ",
                                  "general protection fault",
                                  "Kernel panic",
                                  "UBSAN: ",
                                  "INFO: task ",
                                  "INFO: trying to register non-static key",
                                  "rcu: INFO: ",
                                  "watchdog: BUG: ",
                                  "unregister_netdevice: waiting for ",
                                  "------------[ cut here ]"};
  const std::string_view message = message_of(line);
  return begins_an_oops(message) || std::ranges::any_of(kStarts, [&](const auto& start) {
           return message.starts_with(start);
         });
}

void Console::feed(std::string_view data) {
  for (const char c : data) {
    if (c == '\n') {
      add_line(std::exchange(partial_, {}));
    } else if (c != '\r' && partial_.size() < kLongestLine) {
      partial_ += c;
    }
  }
}

void Console::add_line(std::string line) {
  if (const size_t at = line.find("rdmalab-mark"); at != std::string::npos) {
    mark_ = line.substr(at);
    return;
  }
  if (fault_.empty() ? is_fault(line) : fault_.size() < kFaultLines) fault_.push_back(line);
  recent_.push_back(std::move(line));
  if (recent_.size() > kRecentLines) recent_.pop_front();
}

std::optional<std::string> Console::take_fault() {
  if (fault_.empty()) return std::nullopt;
  return join(std::exchange(fault_, {}), "\n") + "\n";
}

std::string Console::take_recent() {
  std::string text = tail(kRecentLines);
  recent_.clear();
  return text;
}

std::string Console::tail(size_t count) const {
  std::string text;
  for (size_t i = recent_.size() - std::min(count, recent_.size()); i < recent_.size(); ++i)
    text += recent_[i] + "\n";
  return text;
}

}  // namespace rdmalab
