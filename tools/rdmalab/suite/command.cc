// SPDX-License-Identifier: GPL-2.0
// Suites whose one result is how a command ended.

#include <cmath>

#include "suite/suite.h"
#include "vm/programs.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptOutput = 2000;
constexpr std::chrono::seconds kSoakProgress{60};

Result run_command(Guest& guest, const std::string& name, const Job& job,
                   std::chrono::seconds limit) {
  Outcome outcome = guest.watch(limit, [&] {
    std::optional<RawTerminal> raw;
    if (job.terminal) raw.emplace();
    return guest.run(job);
  });
  outcome = guest.conclude(outcome);
  return {name, exit_status(outcome) == 0 ? Verdict::kPassed : Verdict::kFailed, "", outcome};
}

// The program names each operation before it begins, so that a panic loses none.
void soak(Session& session, std::chrono::seconds length, unsigned seed) {
  const std::string& fabric = session.leg.fabric;
  progress(fmt::format("soaking {} for {} s with --seed {}", fabric, length.count(), seed));
  std::string recent;
  long operations = 0;
  auto next_report = Clock::now() + kSoakProgress;
  const Job::Sink keep = [&](std::string_view data) {
    operations += std::ranges::count(data, '\n');
    recent += data;
    if (recent.size() > kKeptOutput)
      recent.erase(0, recent.find('\n', recent.size() - kKeptOutput) + 1);
    if (Clock::now() < next_report) return;
    progress(fmt::format("{} operations so far", operations));
    next_report = Clock::now() + kSoakProgress;
  };
  const Job job{
      .argv = {guest_helper("soak"), std::to_string(length.count()), std::to_string(seed)},
      .out = keep,
      .err = keep};
  Result result =
      run_command(session.guest(), "Soak/" + fabric, job,
                  session.timeout.count() == 0 ? session.timeout : length + session.timeout);
  progress(fmt::format("{} operations on {}, or {} an hour", operations, fabric,
                       operations * 3600 / length.count()));
  if (result.verdict == Verdict::kFailed) {
    result.detail = fmt::format("With --seed {}, the last operations were:\n{}", seed, recent);
    // The report may be an hour away.
    progress(fmt::format("{} failed:\n{}{}", result.name, describe(result.outcome), result.detail));
  }
  session.record(result);
}

}  // namespace

Suite command_suite(const Job& job) {
  return {"", {job.argv.at(0)}, [=](Session& session) {
            if (!session.leg.machine.debugger.empty()) session.guest().wait_for_debugger();
            session.record(run_command(session.guest(), job.argv[0], job, session.timeout));
          }};
}

Suite reproducer_suite(const Strings& argv) {
  const auto run = [=](Session& session) {
    if (!session.leg.machine.debugger.empty()) {
      progress(fmt::format("this guest is \"{}\"", session.leg.label));
      session.guest().wait_for_debugger();
    }
    std::string output;
    const Job job{.argv = argv, .out = keep_in(output), .err = keep_in(output)};
    Result result = run_command(session.guest(), argv[0], job, session.timeout);
    result.detail = output;
    result.asserted = true;
    // As a shell and git bisect take these
    if (const int status = result.outcome.status; status == 126 || status == 127) {
      result.outcome.error += fmt::format(
          "the command, or one that it calls, could not be started (status {})\n", status);
    }
    session.record(result);
    session.running.reset();
  };
  return {"", {argv.at(0)}, run};
}

Suites soak_suites(const std::string& fabric, double minutes, unsigned seed) {
  const Strings names = fabric.empty() ? fabric_names() : Strings{fabric};
  const std::chrono::seconds length(
      std::max(1L, std::lround(minutes * 60 / static_cast<double>(names.size()))));
  Suites suites;
  for (const std::string& name : names)
    suites.push_back(
        {name, {"Soak/" + name}, [=](Session& session) { soak(session, length, seed); }});
  return suites;
}

}  // namespace rdmalab
