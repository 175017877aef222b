// SPDX-License-Identifier: GPL-2.0
#include "suite/command.h"

#include <cmath>

#include "suite/program.h"
#include "vm/terminal.h"

namespace rdmalab {
namespace {

constexpr size_t kKeptOutput = 2000;
constexpr std::chrono::seconds kSoakProgress{60};

Result result_of(const Outcome& outcome, const std::string& output = {}) {
  return {"", outcome.status == 0 ? Verdict::kPassed : Verdict::kFailed, output, outcome};
}

// The guests end with the command.
Result run_command(Session& session, const std::string& name,
                   const std::function<Result(Guest&)>& command) {
  session.guest().wait_for_debugger();
  Result result = session.run(name, command);
  result.outcome += session.finish();
  return result;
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
  const Job job{.argv = {helper_of(session.leg, "soak"), std::to_string(length.count()),
                         std::to_string(seed)},
                .out = keep,
                .err = keep};
  session.announce = [](const std::string&) {};
  const auto limit = session.timeout.count() == 0 ? session.timeout : length + session.timeout;
  Result result = run_command(session, "Soak/" + fabric,
                              [&](Guest& guest) { return result_of(guest.run(job, limit)); });
  progress(fmt::format("{} operations on {}, or {} an hour", operations, fabric,
                       operations * 3600 / length.count()));
  if (result.has_failed()) {
    result.detail = fmt::format("With --seed {}, the last operations were:\n{}", seed, recent);
    // The report may be an hour away.
    progress(fmt::format("{} failed:\n{}{}", result.name, describe(result.outcome), result.detail));
  }
  session.record(result);
}

}  // namespace

Suite command_suite(const Job& job) {
  const auto run = [=](Session& session) {
    // The streams are the command's own.
    session.announce = [](const std::string&) {};
    session.record(run_command(session, job.argv[0], [&](Guest& guest) {
      Job own = job;
      if (guest.rank() > 0) own.input = -1;
      std::optional<RawTerminal> raw;
      if (job.terminal) raw.emplace();
      return result_of(guest.run(own, session.timeout));
    }));
  };
  return {"", {job.argv.at(0)}, run};
}

Suite reproducer_suite(const Strings& argv) {
  const auto run = [=](Session& session) {
    Result result = run_command(session, argv[0], [&](Guest& guest) {
      std::string output;
      const Outcome outcome = guest.run(job_into(output, argv), session.timeout);
      return result_of(outcome, output);
    });
    result.asserted = true;
    // As a shell and git bisect take these
    if (const int status = result.outcome.status; status == 126 || status == 127) {
      result.outcome.error += fmt::format(
          "the command, or one that it calls, could not be started (status {})\n", status);
    }
    session.record(result);
  };
  return {"", {argv.at(0)}, run};
}

Suites soak_suites(const std::string& fabric, double minutes, unsigned seed) {
  const Strings names = fabric.empty() ? fabric_names() : Strings{fabric};
  const std::chrono::seconds length(
      std::max(1L, std::lround(minutes * 60 / static_cast<double>(names.size()))));
  Suites suites;
  for (const std::string& name : names)
    suites.push_back({name,
                      {"Soak/" + name},
                      [=](Session& session) { soak(session, length, seed); },
                      needing_helper("soak")});
  return suites;
}

}  // namespace rdmalab
