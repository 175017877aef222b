// SPDX-License-Identifier: GPL-2.0
#include "suite/suite.h"

#include <fnmatch.h>

namespace rdmalab {

Guest& Session::guest() {
  if (!running) {
    running = lab.start(leg, set, timeout);
    start = Clock::now();
  }
  return *running;
}

Outcome Session::watch(const std::function<int(Guest&)>& work) {
  return guest().watch(timeout, [&] { return work(*running); });
}

Outcome Session::watch(const std::string& name, const std::function<int(Guest&)>& work) {
  guest().channel().log().remark("running " + name);
  announce(name);
  return watch(work);
}

void Session::measured(const std::string& name, const char* unit, double value) {
  record({.name = name, .verdict = Verdict::kPassed, .unit = unit, .value = value});
}

void Session::record(Result result) {
  if (!result.outcome.clean()) {
    const bool lab_failed = !result.outcome.error.empty() && !result.kernel_fault();
    if (result.verdict != Verdict::kError)
      result.verdict = lab_failed ? Verdict::kError : Verdict::kFailed;
    result.detail = describe(result.outcome) + result.detail;
    running.reset();
  }
  result.kernel = set.kernel.name;
  const std::chrono::duration<double> spent = Clock::now() - std::exchange(start, Clock::now());
  if (result.seconds == 0) result.seconds = spent.count();
  report(std::move(result));
}

void Session::conclude(const std::string& label) {
  if (running) {
    record({.name = "Teardown." + label,
            .verdict = Verdict::kPassed,
            .outcome = running->tear_down(),
            .frame = true});
  }
  if (running && set.kernel.has("DEBUG_KMEMLEAK"))
    record({std::string(kLeakScan) + label, Verdict::kPassed, "", running->scan_for_leaks()});
  running.reset();
}

bool matches_filter(const std::string& filter, const std::string& name,
                    const std::string& shorter) {
  const auto matches_any = [&](const std::string& patterns) {
    return std::ranges::any_of(split(patterns, ':'), [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
             (!shorter.empty() && fnmatch(pattern.c_str(), shorter.c_str(), 0) == 0);
    });
  };
  // A file's name can have a dash, and then so can the patterns for it.
  size_t minus = filter.find('-');
  while (contains(name, "-") && minus != std::string::npos && minus > 0 &&
         !contains("*:", filter.substr(minus - 1, 1)))
    minus = filter.find('-', minus + 1);
  const std::string wanted = filter.substr(0, minus);
  return (wanted.empty() || matches_any(wanted)) &&
         (minus == std::string::npos || !matches_any(filter.substr(minus + 1)));
}

double seconds_for(const std::function<void()>& work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::string text_between(const std::string& text, const std::string& before,
                         const std::string& after) {
  const size_t start = text.find(before);
  if (start == std::string::npos) return {};
  const size_t from = start + before.size();
  return text.substr(from, text.find(after, from) - from);
}

}  // namespace rdmalab
