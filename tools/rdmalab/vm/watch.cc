// SPDX-License-Identifier: GPL-2.0
// Hearing what a guest's kernel has to say after a piece of work, whether it lives or not.

#include <thread>

#include "lastlog/last_log.h"
#include "vm/channel.h"

namespace rdmalab {
namespace {

using namespace std::chrono_literals;

// A kernel that is silent for this long counts as dead.
constexpr auto kLongestCatchUp = 120s;
constexpr auto kLongestAfterTimeOut = 15s;
constexpr auto kLongestSysrq = 2s;
// Another CPU may be in the middle of its report.
constexpr auto kRestOfReport = 200ms;
constexpr std::string_view kBlockedTasks = "sysrq: Show Blocked State";
// TAINT_BAD_PAGE, TAINT_DIE and TAINT_WARN
constexpr int64_t kFaultTaints = 1 << 5 | 1 << 7 | 1 << 9;
constexpr int64_t kLockupTaint = 1 << 14;

std::string blocked_tasks_in(LogLines log) {
  const auto names_a_task = [](const LogLine& line) { return line.text.starts_with("task:"); };
  const auto request = std::ranges::find(log.rbegin(), log.rend(), kBlockedTasks, &LogLine::text);
  if (request == log.rend()) return {};
  log.erase(log.begin(), std::find_if(request.base(), log.end(), names_a_task));
  return format_log(log);
}

}  // namespace

void Channel::follow_log(bool follow) {
  following_ = follow;
  // The records from before a snapshot went to the run that made it.
  records_.send({protocol::ReadLog{follow, std::exchange(restored_, false) && log_.is_copied()}});
  ++unanswered_;
}

void Channel::capture(const std::string& file, int fd) {
  write(file, "start");
  // This fails for a pipe, which has nothing old in it.
  std::ignore = ftruncate(fd, 0);
  capture_.file = file;
  capture_.fd = fd;
  catch_up();
}

void Channel::catch_up(bool show_blocked_tasks) {
  records_.send({protocol::ReadLog{following_, false, show_blocked_tasks, capture_.file}});
  for (++unanswered_; unanswered_ > 0;) step();
}

Outcome Channel::hear_kernel(const Outcome& so_far) {
  allow(so_far.timed_out ? kLongestAfterTimeOut : kLongestCatchUp);
  Outcome outcome = attempt([&] {
    catch_up(so_far.timed_out);
    if (!log_.has_fault()) return;
    std::this_thread::sleep_for(kRestOfReport);
    catch_up();
  });
  if (outcome.clean()) return outcome;

  const auto prod = [&](const std::function<void()>& signal) {
    allow(kLongestSysrq);
    attempt([&] {
      if (!qemu_.has_ended()) signal();
      for (;;) step();
    });
  };
  // The keys work when no program runs. Either of the last two makes last_log save the log.
  prod([&] { qemu_.sysrq('w'); });
  prod([&] { qemu_.sysrq('b'); });
  prod([&] { qemu_.nmi(); });
  std::string text;
  if (last_log_ != 0) attempt([&] { text = qemu_.read_memory(last_log_, LAST_LOG_SIZE); });
  log_.add_last_words(text.substr(0, text.find('\0')));
  return outcome;
}

Outcome Channel::watch(std::chrono::seconds limit, const std::function<int()>& work) {
  const int64_t taint = taint_;
  int status = 0;
  allow(limit);
  Outcome outcome = attempt([&] { status = work(); });
  outcome += {.status = status};
  outcome += hear_kernel(outcome);
  std::string report = log_.take_fault();
  if (const size_t ours = report.rfind(kBlockedTasks);
      outcome.timed_out && ours != std::string::npos)
    report.erase(report.rfind('\n', ours) + 1);
  outcome += kernel_fault(report);

  const int64_t gained = taint_ & ~taint & (kFaultTaints | kLockupTaint);
  const int64_t doubted = log_.doubts_stalls() ? gained & kLockupTaint : 0;
  if (const std::string stall = log_.take_doubted(); !stall.empty() || doubted != 0) {
    outcome.error +=
        "the kernel reported a stall, which may be only the time for which rdmalab was suspended; "
        "run it again\n" +
        indent(stall, "  ");
  }
  if (outcome.fault.empty() && gained != doubted)
    outcome.fault =
        fmt::format("the kernel's taint became {:#x}, with no report in its log\n", taint_);
  if (outcome.timed_out) outcome.stuck = blocked_tasks_in(log_.recent());
  if (const int64_t lost = log_.take_lost(); lost > 0) {
    progress(fmt::format(
        "the kernel overwrote {} records of its log before they were read, so a report may be "
        "missing; \"--append log_buf_len=64M\" gives it more room",
        lost));
  }
  if (std::exchange(capture_.told, capture_.lost) != capture_.lost) {
    progress(fmt::format("the capture lacks {} packets that came too fast; --link-rate slows them",
                         capture_.lost));
  }
  if (!capture_.failure.clean() && std::exchange(capture_.fd, -1) >= 0) outcome += capture_.failure;
  return outcome;
}

}  // namespace rdmalab
