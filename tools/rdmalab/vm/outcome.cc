// SPDX-License-Identifier: GPL-2.0
#include "vm/outcome.h"

#include <csignal>

namespace rdmalab {

Outcome& Outcome::operator+=(const Outcome& other) {
  if (status == 0) status = other.status;
  for (const auto flag : {&Outcome::timed_out, &Outcome::stopped, &Outcome::pipe_closed})
    this->*flag = this->*flag || other.*flag;
  for (const auto text : {&Outcome::fault, &Outcome::stuck, &Outcome::error}) {
    if (!contains(this->*text, other.*text)) this->*text += other.*text;
  }
  for (const std::string& title : other.titles) {
    if (!contains(titles, title)) titles.push_back(title);
  }
  return *this;
}

Outcome kernel_fault(const std::string& report, const Strings& titles) {
  if (report.empty()) return {};
  return {.fault = "the kernel reported a fault:\n" + report,
          .titles = titles.empty() ? Strings{"unfinished report"} : titles};
}

int exit_status(const Outcome& outcome) {
  if (!outcome.fault.empty()) return kExitKernelFault;
  if (!outcome.error.empty()) return kExitLabError;
  if (outcome.pipe_closed) return 128 + SIGPIPE;
  if (outcome.timed_out) return kExitTimedOut;
  return outcome.stopped ? kExitLabError : outcome.status;
}

std::string describe(const Outcome& outcome) {
  std::string text = outcome.fault;
  if (!outcome.error.empty()) text += "error: " + outcome.error;
  if (outcome.pipe_closed) text += "cannot write the output: its pipe is closed\n";
  if (outcome.timed_out) text += "timed out; --timeout sets the limit\n";
  if (!outcome.stuck.empty()) text += "Blocked tasks:\n" + outcome.stuck;
  if (outcome.stopped) text += "the guest stopped before the command ended\n";
  return text;
}

Outcome attempt(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const GuestFailure& failure) {
    return failure.outcome;
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code == EPIPE) return {.pipe_closed = true};
    const char* advice =
        code == ENOSPC || code == EDQUOT
            ? "Free some space, run \"rdmalab clean\", or set XDG_CACHE_HOME to a larger disk.\n"
            : "";
    return {.error = fmt::format("{}\n{}", error.what(), advice)};
  } catch (const std::exception& error) {
    return {.error = trim(error.what()) + "\n"};
  }
}

}  // namespace rdmalab
