// SPDX-License-Identifier: GPL-2.0
// A leg for each kernel, and the test suites or the soak.

#include <random>

#include "base/install.h"
#include "cli/disturbance_options.h"
#include "cli/options.h"
#include "experiment/selection.h"
#include "report/results.h"
#include "suite/command.h"
#include "suite/gtest.h"

namespace rdmalab::cli {
namespace {

// How often a test that differs from the baseline runs again.
constexpr unsigned kConfirmations = 2;

struct Test {
  SetOptions set;
  GuestOptions guest;
  SuiteOptions tests;
  DisturbanceOptions disturbances;
  std::string junit, baseline;
  double soak_minutes = 0;
  std::optional<unsigned> seed;
  bool list = false, json = false, tap = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app, true);
    guest.add_to(app);
    guest.add_guests_option(app);
    tests.add_to(app);
    disturbances.add_to(app);
    app.add_flag("--list", list, "Only print the names");
    option(app, "--soak", "MINUTES", soak_minutes, "Run random operations in place of the suites")
        ->check(CLI::Range(0.01, 10'000.0).description(""))
        ->excludes("--filter", "--program", "--suite", "--list", "--stock", "--guests");
    option(app, "--seed", "N", seed, "For the soak; by default a new one")->needs("--soak");
    option(app, "--baseline", "FILE", baseline,
           "Fail only on what is worse than in this JSON report")
        ->excludes("--list");
    option(app, "--junit", "FILE", junit, "Also write a JUnit report");
    json_flag(app, json);
    app.add_flag("--tap", tap, "Print TAP")->excludes("--json");
    app.get_option("--list")->excludes("--json", "--tap", "--junit");
  }

  bool selects() const { return set.has_changes() && !tests.any() && soak_minutes == 0; }
  // Most would only fail there.
  bool omits_own_tests() const {
    return selects() && set.given.series.stock &&
           (tests.filter == "*" || tests.filter.starts_with('-') || tests.filter.starts_with("*-"));
  }

  [[noreturn]] void refuse_filter(const std::string& fabric) const {
    throw Error("no test matches \"{}\"{}; \"rdmalab test --list\" shows the names", tests.filter,
                fabric.empty() ? "" : " on " + fabric);
  }

  // Without a lab, only our own tests can be listed.
  Suites suites(const std::vector<Leg>& legs, Lab* lab) const {
    const std::string& fabric = legs[0].fabric;
    if (soak_minutes > 0)
      return soak_suites(fabric, soak_minutes, seed ? *seed : std::random_device()());
    if (omits_own_tests()) return {};
    Suites all =
        tests.any() ? tests.make(*lab, legs, most_guests()) : own_suites(legs[0], tests.filter);
    if (all.empty() && !selects()) refuse_filter(fabric);
    return all;
  }

  void print_names(const std::vector<Leg>& legs) const {
    std::optional<Lab> lab;
    if (tests.any()) lab.emplace(legs);
    if (!tests.any() && install::in_checkout()) install::require({"gtest"});
    Strings names;
    for (const Suite& suite : suites(legs, lab ? &*lab : nullptr)) append(names, suite.names);
    if (selects()) {
      for (const WorkloadRun& run : workload_runs(legs[0], tests.filter))
        names.push_back(run.name());
    }
    if (!tests.suites.empty()) std::ranges::sort(names);
    fmt::print("{}\n", join(names, "\n"));
  }

  Changes compare(Lab& lab, const Experiment& experiment, const Results& earlier,
                  const Results& results) const {
    const std::string& fabric = experiment.legs[0].fabric;
    const auto is_asked = [&](const Result& test) {
      const std::string ending = test.name.substr(test.name.rfind('/') + 1);
      return matches_filter(tests.filter, test.name, test.program) &&
             (fabric.empty() || ending == fabric || !contains(fabric_names(), ending));
    };
    Changes changes = compare_with_baseline(earlier, results, is_asked);
    for (unsigned i = 0; i < kConfirmations && !changes.suites_to_repeat().empty(); ++i) {
      progress("repeating the tests that differ from the baseline");
      // Whole suites, since a test may fail only after those before it.
      Experiment repeat = experiment;
      repeat.suites.clear();
      for (const size_t suite : changes.suites_to_repeat())
        repeat.suites.push_back(experiment.suites[suite]);
      const Results again = run_experiment(lab, repeat);
      // What could not run again clears no test.
      if (!errors_in(again).clean()) break;
      changes.confirm(compare_with_baseline(earlier, again, is_asked));
    }
    return changes;
  }

  int report(Results results, const Leg& leg, const std::optional<Changes>& changes,
             const Coverages& coverages) const {
    // Guests that share a suite take its tests in turns.
    if (!tests.suites.empty()) std::ranges::stable_sort(results, {}, &Result::name);
    std::erase_if(results, [](const Result& result) {
      return result.verdict == Verdict::kPassed && result.frame;
    });
    const Outcome verdict = verdict_on(results, changes, coverages);
    Outcome trouble = errors_in(results) += {.error = verdict.error};
    trouble += log_outcome(leg) += guest.end_lcov(coverages);
    trouble += attempt([&] { write_report(junit, junit_report(results)); });
    const std::string compared = changes ? changes_report(*changes) : "";
    if (changes && changes->compared == 0)
      trouble += {.error = fmt::format(
                      "--baseline {}: it has none of these tests on these kernels\n", baseline)};
    // The table would only repeat the one cause.
    const bool none_ran =
        std::ranges::count(results, Verdict::kError, &Result::verdict) == std::ssize(results);
    trouble += attempt([&] {
      write_all(STDOUT_FILENO,
                json       ? json_report(results, changes, coverages)
                : tap      ? tap_report(results)
                : none_ran ? ""
                           : text_report(results, coverages) + compared,
                "cannot write the output");
    });
    if (json || tap)
      fputs((coverage_text(coverages) + closing_line(results) + compared).c_str(), stderr);

    if (trouble.clean()) return exit_status(verdict);
    trouble.status = 0;
    throw GuestFailure(trouble += verdict.only_faults());
  }

  int run() const {
    const bool soak = soak_minutes > 0;
    void_junit(junit, "the run has not finished");
    std::vector<Leg> legs;
    Results results;
    std::optional<Changes> changes;
    Coverages coverages;
    Outcome failure = attempt([&] {
      legs = set.legs(guest.leg(true), soak ? "6.12-debug" : "");
      guest.begin_lcov(set.has_changes());
      prepare_suites(tests.suites, legs);
      for (Leg& leg : legs) {
        if (set.has_changes()) leg.build.count_changes();
        if (selects()) prepare_selection(leg);
        disturbances.apply_to(leg);
      }
      if (list) return print_names(legs);
      const Results earlier = baseline.empty() ? Results() : read_baseline(baseline);
      Lab lab(legs,
              !tests.any() && !soak && !omits_own_tests() ? own_suites_packages() : Strings());
      Experiment experiment{.legs = legs,
                            .suites = suites(legs, &lab),
                            .timeout = std::chrono::seconds(guest.timeout),
                            .in_turns = soak,
                            .keep_going = true};
      if (!experiment.suites.empty()) results = run_experiment(lab, experiment);
      if (selects()) run_selection(lab, experiment, tests.filter, results);
      if (results.empty() && experiment.suites.empty()) refuse_filter(legs[0].fabric);
      if (!baseline.empty()) changes = compare(lab, experiment, earlier, results);
      coverages = coverages_of(lab, legs);
    });
    if (failure.clean()) return list ? 0 : report(results, legs[0], changes, coverages);
    throw GuestFailure(failure += attempt([&] { void_junit(junit, describe(failure)); }));
  }
};

}  // namespace

const Subcommand kTest = {"test", "Run our suites, or others, in guests", action_of<Test>};

}  // namespace rdmalab::cli
