// SPDX-License-Identifier: GPL-2.0
#include "suite/suite.h"

#include <fnmatch.h>

namespace rdmalab {

Guest& Session::guest() {
  if (!running) {
    running = lab.start(leg, built, timeout);
    start = Clock::now();
  }
  return *running;
}

Outcome Session::watch(const std::function<int(Guest&)>& work) {
  return guest().watch(timeout, [&] { return work(*running); });
}

void Session::record(Result result) {
  if (!result.outcome.guest_usable()) {
    result.verdict = Verdict::kFailed;
    result.detail = describe(result.outcome) + result.detail;
    running.reset();
  }
  result.kernel = built.set.kernel.name;
  result.seconds =
      std::chrono::duration<double>(Clock::now() - std::exchange(start, Clock::now())).count();
  report(std::move(result));
}

void Session::scan_for_leaks(const std::string& label) {
  if (running && built.set.kernel.has("DEBUG_KMEMLEAK"))
    record({"LeakScan." + label, Verdict::kPassed, "", running->scan_for_leaks()});
}

bool matches_filter(const std::string& filter, const std::string& name) {
  const auto matches_any = [&](const std::string& patterns) {
    return std::ranges::any_of(split(patterns, ':'), [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
  };
  const size_t minus = filter.find('-');
  const std::string wanted = filter.substr(0, minus);
  return (wanted.empty() || matches_any(wanted)) &&
         (minus == std::string::npos || !matches_any(filter.substr(minus + 1)));
}

std::string text_between(const std::string& text, const std::string& before,
                         const std::string& after) {
  const size_t start = text.find(before);
  if (start == std::string::npos) return {};
  const size_t from = start + before.size();
  return text.substr(from, text.find(after, from) - from);
}

}  // namespace rdmalab
