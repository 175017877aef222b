// SPDX-License-Identifier: GPL-2.0
#include "experiment/sighting.h"

#include "suite/program.h"
#include "suite/workloads.h"

namespace rdmalab {
namespace {

// A line that begins so is a witness, as the workloads print it.
const std::string kWrongData = "wrong data in ";
// For one run of a proof. Background work may come to a place only in every second try, and a wild
// write may end the guest with no report more often than not.
constexpr unsigned kMostTries = 10;

Suite lasting_suite(const std::string& name, const std::function<Strings(const Leg&)>& command) {
  const auto run = [=](Session& session) {
    session.record(session.run(name, [&](Guest& guest) {
      std::string output;
      const Outcome outcome = guest.run(job_into(output, command(guest.leg())), session.timeout);
      const Verdict verdict =
          outcome.status == 0 ? Verdict::kPassed
          : contains(Strings{"77", "126", "127"}, std::to_string(outcome.status)) &&
                  session.trial.is_survey
              ? Verdict::kSkipped
              : Verdict::kFailed;
      return Result{"", verdict, trim(output), outcome};
    }));
  };
  return {"", {name}, run};
}

}  // namespace

TrialSubject workload_subject(const std::string& name, const std::string& fabric) {
  const WorkloadRun run{find_workload(all_workloads(), name), fabric};
  Suite suite = lasting_suite(run.name(), [=](const Leg& leg) {
    return Strings{helper_of(leg, kWorkloadHelper), name};
  });
  suite.fabric = fabric;
  suite.adapt = needing_workloads({run});
  return {fmt::format("the workload {} on {}", name, fabric), suite, {"run", "--workload", name}};
}

TrialSubject command_subject(const Strings& argv) {
  Strings replay = {"run", "--"};
  append(replay, argv);
  return {"the command", lasting_suite(argv.at(0), [=](const Leg&) { return argv; }), replay};
}

void Sighting::add(const Result& more, const Disturbances& disturbances) {
  const bool had_titles = !titles.empty();
  titles.insert(more.outcome.titles.begin(), more.outcome.titles.end());
  bool is_excused = false;
  for (const Disturbance& one : disturbances) {
    const Effect effect = one.effect();
    is_excused = is_excused || effect.excuses_data;
    ends_guest = ends_guest || (effect.marks_guest && more.verdict != Verdict::kSkipped);
  }
  for (const std::string& line : is_excused ? Strings() : lines(more.detail)) {
    if (line.starts_with(kWrongData)) titles.insert(line.substr(0, line.find(':')));
  }
  if (disturbances.empty() && more.trace && more.verdict == Verdict::kFailed &&
      !more.kernel_fault())
    titles.insert(kPlainFailure + more.name);
  if (more.trace ? more.verdict != Verdict::kSkipped : more.kernel_fault() && !more.frame)
    met_in.insert(more.name);
  longest = std::max(longest, more.seconds);
  if (more.trace) traces.push_back(more.trace);
  is_met = is_met || (more.trace && more.verdict != Verdict::kSkipped);
  is_unclear = is_unclear || (!more.outcome.clean() && !more.kernel_fault());
  has_passed = has_passed && more.outcome.status == 0;
  // Past the limit it was killed, and a signal leaves no time to clean up either.
  ends_guest =
      ends_guest || !more.outcome.clean() || more.outcome.status >= protocol::kKilledAtLimit;
  if (result.name.empty() || (!had_titles && (!titles.empty() || !more.outcome.clean())))
    result = more;
}

void Sighting::suspect() {
  if (titles.empty() && is_unclear) titles.insert(result.outcome.timed_out ? kNoAnswer : kNoReport);
}

Sighting sight(Session& session, const TrialSubject& subject) {
  Sighting sighting;
  const auto report = std::exchange(session.report, [&](const Result& result) {
    sighting.add(result, session.trial.disturbances);
  });
  const Outcome trouble = attempt([&] { subject.suite.run(session); });
  if (!trouble.clean()) session.record({subject.suite.names.at(0), Verdict::kError, "", trouble});
  session.report = report;
  sighting.ends_guest = sighting.ends_guest || session.running.empty();
  return sighting;
}

void sight_teardown(Session& session, Sighting& sighting) {
  const Outcome outcome = session.finish();
  if (!outcome.clean())
    sighting.add(
        {.name = "Teardown", .detail = describe(outcome), .outcome = outcome, .frame = true}, {});
}

Titles only_in(const Titles& own, const Titles& other) {
  Titles rest;
  const auto lets_it_go_on = [](const std::string& title) {
    return is_leak(title) || title.starts_with(kPlainFailure);
  };
  if (std::ranges::includes(own, other) && std::ranges::all_of(other, lets_it_go_on))
    std::ranges::set_difference(own, other, std::inserter(rest, rest.end()));
  return rest;
}

Suite trial_suite(const TrialSubject& subject, const Contrast& contrast,
                  const std::atomic<bool>& is_interrupted) {
  Suite suite = subject.suite;
  suite.names.resize(1);
  suite.run = [=, &is_interrupted](Session& session) {
    const Titles& shared = contrast.shared;
    Sighting seen;
    // The other side gets no second chance after an end with no report.
    const bool is_failing_side = session.leg.label == contrast.label;
    const auto says_nothing = [&] {
      return seen.titles.empty() && (seen.is_unclear ? is_failing_side : !seen.is_met);
    };
    for (unsigned i = 0; i < kMostTries && says_nothing(); ++i) {
      if (is_interrupted) throw Error("interrupted");
      seen = sight(session, subject);
      sight_teardown(session, seen);
    }
    Result result{subject.suite.names.at(0), Verdict::kPassed};
    if (!std::ranges::includes(shared, seen.titles)) {
      result = {result.name, Verdict::kFailed, seen.result.detail, seen.result.outcome, true};
      std::ranges::set_difference(seen.titles, shared,
                                  std::back_inserter(result.outcome.titles = {}));
    } else if (!seen.has_survived(contrast.tests)) {
      result = {result.name, Verdict::kSkipped, seen.result.detail};
    }
    result.kernel = session.set.kernel.name;
    session.report(result);
  };
  return suite;
}

}  // namespace rdmalab
