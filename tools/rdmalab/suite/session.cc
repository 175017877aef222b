// SPDX-License-Identifier: GPL-2.0
#include "suite/session.h"

#include <future>

namespace rdmalab {
namespace {

constexpr std::chrono::seconds kGrace{10};

}  // namespace

Guest& Session::guest() {
  if (running.empty() || !std::ranges::all_of(running, &Guest::is_usable)) {
    running.clear();
    running = lab.start(leg, set, timeout);
    start = Clock::now();
  }
  return *running[0];
}

Results Session::disturbed(const std::function<Results(Guest&)>& test) {
  Guest& own = guest();
  own.begin_trial(trial);
  Results results = test(own);
  const std::optional<Trace> trace = own.end_trial();
  if (!trace) return results;
  const bool met = std::ranges::count(trace->met, false) == 0;
  for (Result& result : results) {
    result.trace = std::make_shared<Trace>(*trace);
    if (met || result.verdict == Verdict::kSkipped) continue;
    result.verdict = Verdict::kSkipped;
    result.detail = trial.why_unmet(*trace, set.hooks());
  }
  return results;
}

Results Session::run_all(const std::string& name, const std::function<Results(Guest&)>& test) {
  guest();
  announce(name);
  for (const auto& one : running) {
    one->channel().log().remark("running " + name);
    one->channel().abandon_after({});
    one->channel().stop_when(is_called_off);
  }
  if (!leg.peer) return leg.build.hooked ? disturbed(test) : test(guest());

  std::atomic<bool> has_failed = false;
  size_t first = 0;
  const auto run_in = [&](size_t rank) {
    Results own = test(*running[rank]);
    if (std::ranges::any_of(own, &Result::has_failed) && !has_failed.exchange(true)) {
      first = rank;
      running[1 - rank]->channel().abandon_after(kGrace);
    }
    return own;
  };
  auto second = std::async(std::launch::async, run_in, 1);
  std::array<Results, 2> both = {run_in(0), second.get()};
  for (size_t rank = 0; rank < both.size(); ++rank) {
    // Each kernel went on serving the other guest after its own test had ended.
    if (running[rank]->is_usable() && !both.at(rank).empty())
      both.at(rank).back().outcome += running[rank]->listen();
    for (Result& result : both.at(rank)) result.outcome = of_rank(leg, rank, result.outcome);
  }
  return combined(both.at(first), both.at(1 - first));
}

Result Session::run(const std::string& name, const std::function<Result(Guest&)>& test) {
  return run_all(name,
                 [&](Guest& one) {
                   Result result = test(one);
                   result.name = name;
                   return Results{result};
                 })
      .at(0);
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
    running.clear();
  }
  result.kernel = set.kernel.name;
  if (result.seconds == 0) result.seconds = seconds_since(start);
  start = Clock::now();
  report(std::move(result));
}

Outcome Session::in_each(Outcome (Guest::*check)()) {
  Outcome all;
  for (const auto& one : running) {
    if (one->is_usable()) all += of_rank(leg, one->rank(), std::invoke(check, one));
  }
  return all;
}

Outcome Session::finish() {
  Outcome outcome = in_each(&Guest::tear_down);
  if (scans_for_leaks) outcome += in_each(&Guest::scan_for_leaks);
  for (const auto& one : running) outcome += one->flush_disks();
  running.clear();
  return outcome;
}

void Session::conclude(const std::string& label) {
  if (!running.empty())
    record({.name = "Teardown." + label,
            .verdict = Verdict::kPassed,
            .outcome = in_each(&Guest::tear_down),
            .frame = true});
  if (!running.empty() && set.kernel.has("DEBUG_KMEMLEAK"))
    record({std::string(kLeakScan) + label, Verdict::kPassed, "", in_each(&Guest::scan_for_leaks)});
  running.clear();
}

}  // namespace rdmalab
