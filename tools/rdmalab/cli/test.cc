// SPDX-License-Identifier: GPL-2.0
// A leg for each kernel, and the test suites or the soak.

#include <random>

#include "base/install.h"
#include "cli/options.h"
#include "report/results.h"

namespace rdmalab::cli {
namespace {

struct Test {
  SetOptions set;
  GuestOptions guest;
  std::string filter = "*", program, junit;
  double soak_minutes = 0;
  std::optional<unsigned> seed;
  bool list = false, json = false, tap = false;

  void add_to(CLI::App& app) {
    set.add_set_options(app, true);
    guest.add_to(app);
    option(app, "--filter", "F", filter, "Which tests, as for --gtest_filter");
    option(app, "--program", "FILE", program, "Run your own GoogleTest program")
        ->check(CLI::ExistingFile.description(""));
    app.add_flag("--list", list, "Only print the names");
    option(app, "--soak", "MINUTES", soak_minutes, "Run random operations in place of the suites")
        ->check(CLI::Range(0.01, 10'000.0).description(""))
        ->excludes("--filter", "--program", "--list", "--stock");
    option(app, "--seed", "N", seed, "For the soak; by default a new one")->needs("--soak");
    option(app, "--junit", "FILE", junit, "Also write a JUnit report");
    json_flag(app, json);
    app.add_flag("--tap", tap, "Print TAP")->excludes("--json");
  }

  Suites suites(const std::string& fabric) const {
    if (soak_minutes > 0)
      return soak_suites(fabric, soak_minutes, seed ? *seed : std::random_device()());
    Suites all = gtest_suites(program, filter, fabric);
    if (program.empty()) append(all, kunit_suites(filter));
    if (!all.empty()) return all;
    throw Error("no test matches \"{}\"{}; \"rdmalab test --list\" shows the names", filter,
                fabric.empty() ? "" : " on " + fabric);
  }

  int report(Results results, const Leg& leg) const {
    // A teardown is no test, unless it fails.
    std::erase_if(results, [](const Result& result) {
      return result.verdict == Verdict::kPassed && result.name.starts_with(kTeardown);
    });
    Outcome trouble = errors_in(results);
    trouble += log_outcome(leg);
    trouble += attempt([&] { write_report(junit, junit_report(results)); });
    // The table would only repeat the one cause.
    const bool none_ran =
        std::ranges::count(results, Verdict::kError, &Result::verdict) == std::ssize(results);
    trouble += attempt([&] {
      write_all(STDOUT_FILENO,
                json       ? json_report(results)
                : tap      ? tap_report(results)
                : none_ran ? ""
                           : text_report(results),
                "cannot write the output");
    });
    if (json || tap) fputs(closing_line(results).c_str(), stderr);

    const auto faulty = std::ranges::find_if(results, &Result::kernel_fault);
    if (!trouble.clean()) {
      if (faulty != results.end()) trouble += {.fault = faulty->outcome.fault};
      trouble.status = 0;
      throw GuestFailure(trouble);
    }
    if (faulty != results.end()) return kExitKernelFault;
    return std::ranges::count(results, Verdict::kFailed, &Result::verdict) > 0 ? kExitFailed : 0;
  }

  int run() const {
    const bool soak = soak_minutes > 0;
    const std::string file = list ? "" : junit;
    void_junit(file, "the run has not finished");
    std::vector<Leg> legs;
    Results results;
    Outcome failure = attempt([&] {
      legs = set.legs(guest.leg(true), soak ? "6.12-debug" : "");
      if (list) {
        if (program.empty()) install::require({install::in_checkout() ? "gtest" : ""});
        for (const Suite& suite : suites(legs[0].fabric))
          fmt::print("{}\n", join(suite.names, "\n"));
        return;
      }
      Lab lab(legs, program.empty() && !soak ? gtest_packages() : Strings{"guest"});
      results = run_experiment(lab, {.legs = legs,
                                     .suites = suites(legs[0].fabric),
                                     .timeout = std::chrono::seconds(guest.timeout),
                                     .in_turns = soak,
                                     .keep_going = true});
    });
    if (failure.clean()) return list ? 0 : report(results, legs[0]);
    throw GuestFailure(failure += attempt([&] { void_junit(file, describe(failure)); }));
  }
};

}  // namespace

const Subcommand kTest = {"test", "Run the GoogleTest and KUnit suites in guests", action_of<Test>};

}  // namespace rdmalab::cli
