// SPDX-License-Identifier: GPL-2.0
#include "suite/executables.h"

namespace rdmalab {
namespace {

constexpr size_t kMostFolderFiles = 10'000;
// As automake and meson take it.
constexpr int kUsualSkip = 77;

bool is_executable(const fs::path& file) {
  return fs::is_regular_file(file) && access(file.c_str(), X_OK) == 0;
}

// By the names of their tests.
std::map<std::string, fs::path> executables_at(const fs::path& path) {
  const fs::path place = fs::canonical(path);
  if (!is_folder(place)) {
    if (is_executable(place)) return {{path.filename(), place}};
    throw Error("--suite {0}: it is not executable; try chmod +x", path.string());
  }
  std::map<std::string, fs::path> found;
  for (const fs::path& file : sources_below(place, kMostFolderFiles)) {
    const std::string name = file.filename();
    // Editors leave those.
    if (is_executable(place / file) && !name.starts_with('.') && !name.ends_with('~'))
      found[place.filename() / file] = place / file;
  }
  if (found.empty()) throw Error("--suite {}: no file in it is executable", path.string());
  return found;
}

// How much the program had printed when the first fault came, if the log still has that.
std::optional<int64_t> printed_before_fault(const LogLines& log) {
  int64_t printed = 0;
  for (const LogLine& line : log) {
    if (line.fault) return printed;
    if (line.text.starts_with(protocol::kPrinted))
      printed = parse_integer(line.text.substr(protocol::kPrinted.size())).value_or(printed);
  }
  return {};
}

// That of the program as a whole, which is only a frame if it has tests of its own.
Result whole_result(const TapReader& tap, const std::string& output, int status, int skip_status) {
  const auto fails = [](const auto& point) { return point.result.verdict == Verdict::kFailed; };
  const bool explained = std::ranges::any_of(tap.points(), fails);
  const Strings said = lines(trim(output));
  Result result{.name = "", .verdict = Verdict::kPassed, .frame = !tap.points().empty()};
  // Any program may fail with kselftest's status, so that is a skip only if it says so.
  if ((status == skip_status || (status == kKselftestSkip && contains(output, "SKIP"))) &&
      !explained) {
    result.verdict = Verdict::kSkipped;
    result.detail = tap.skipped().value_or(said.empty() ? "it gives no reason" : said.back());
  } else if (!tap.flaw().empty() || (status != 0 && !explained)) {
    result.verdict = Verdict::kFailed;
    result.detail =
        trim(indent(tap.flaw(), "") +
             (status == 0 ? "" : fmt::format("it ended with status {}\n", status)) + output);
    // As a shell gives them, those are for a program that could not be started.
    result.asserted = status != 126 && status != 127;
  } else if (tap.skipped()) {
    result = {"", Verdict::kSkipped, *tap.skipped()};
  }
  return result;
}

ProgramRun run_program(Guest& guest, const Strings& argv, std::chrono::seconds limit) {
  ProgramRun run;
  const auto reading = [&](void (TapReader::*add)(std::string_view)) -> Job::Sink {
    return [&, add](std::string_view data) {
      keep_in(run.output)(data);
      (run.tap.*add)(data);
    };
  };
  guest.channel().log().forget();
  run.outcome = guest.run({.argv = argv,
                           .out = reading(&TapReader::add_output),
                           .err = reading(&TapReader::add_errors),
                           .marks = true},
                          limit);
  run.tap.finish();
  run.log = guest.channel().log().recent();
  return run;
}

Suites executable_suites(const SuiteRequest& request) {
  Suites suites;
  const fs::path place = fs::canonical(request.path);
  for (const auto& found : executables_at(request.path)) {
    if (!takes_executable(request.filter, found.first)) continue;
    const auto run = [found, filter = request.filter](Session& session) {
      run_executable(session, found.first, {found.second}, filter, kUsualSkip);
    };
    const auto adapt = [=](Leg& leg) { append(leg.visible, {place, fs::canonical(found.second)}); };
    suites.push_back({"", {found.first}, run, adapt});
  }
  return suites;
}

}  // namespace

const SuiteKind kExecutables = {"", [](const fs::path& path, Leg&) { executables_at(path); },
                                executable_suites};

bool takes_executable(const std::string& filter, const std::string& name) {
  const size_t at = filter.find(name + ".");
  return matches_filter(filter, name) ||
         (at != std::string::npos && !contains(filter.substr(0, at), "-"));
}

Results results_of(const std::string& name, const ProgramRun& run, int skip_status) {
  const Outcome& outcome = run.outcome;
  Result whole = whole_result(run.tap, run.output, outcome.status, skip_status);
  whole.name = whole.program = name;
  whole.outcome = outcome;
  if (whole.verdict == Verdict::kPassed || (!outcome.clean() && whole.verdict != Verdict::kFailed))
    whole.detail = run.output;
  std::optional<int64_t> printed = printed_before_fault(run.log);
  Results results;
  for (auto [result, offset] : run.tap.points()) {
    result.name = name + "." + result.name;
    result.program = name;
    if (printed && std::cmp_greater_equal(offset, *printed)) {
      printed.reset();
      result.outcome = outcome.only_faults();
      // Otherwise the fault is also why the program did not end.
      if (!outcome.stopped && !outcome.timed_out)
        whole.outcome = {.status = outcome.status, .error = outcome.error};
    }
    results.push_back(result);
  }
  results.push_back(whole);
  return results;
}

void run_executable(Session& session, const std::string& name, const Strings& argv,
                    const std::string& filter, int skip_status) {
  Results results = session.run_all(name, [&](Guest& guest) {
    return results_of(name, run_program(guest, argv, session.timeout), skip_status);
  });
  Result& whole = *std::ranges::find(results, name, &Result::name);
  whole.outcome += session.finish();
  whole.seconds = seconds_since(session.start);
  if (whole.outcome.clean() && whole.verdict == Verdict::kPassed) whole.detail.clear();
  for (const Result& result : results) {
    if (&result == &whole || result.kernel_fault() || matches_filter(filter, result.name, name))
      session.record(result);
  }
}

}  // namespace rdmalab
