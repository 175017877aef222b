// SPDX-License-Identifier: GPL-2.0
// A leg for each kernel, and the test suites or the soak.

#include <fcntl.h>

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

  int run() const {
    const bool soak = soak_minutes > 0;
    const std::vector<Leg> legs = set.legs(guest.leg(), soak ? "6.12-debug" : "");
    if (list) {
      if (program.empty()) install::require({install::in_checkout() ? "gtest" : ""});
      for (const Suite& suite : suites(legs[0].fabric)) fmt::print("{}\n", join(suite.names, "\n"));
      return 0;
    }
    Lab lab(legs, program.empty() && !soak ? gtest_packages() : Strings{"guest"});
    const Experiment experiment{legs, suites(legs[0].fabric), std::chrono::seconds(guest.timeout),
                                1, soak};
    // Better to hear now that the report cannot be written.
    if (!junit.empty()) open_file(junit, O_WRONLY | O_CREAT);
    const Results results = run_experiment(lab, experiment);

    fmt::print("{}", json  ? json_report(results)
                     : tap ? tap_report(results)
                           : text_report(results));
    if (json || tap) fmt::print(stderr, "{}", closing_line(results));
    if (!junit.empty()) write_file(junit, junit_report(results));
    if (std::ranges::any_of(results, &Result::kernel_fault)) return kExitKernelFault;
    return std::ranges::count(results, Verdict::kFailed, &Result::verdict) > 0 ? kExitFailed : 0;
  }
};

}  // namespace

const Subcommand kTest = {"test", "Run the GoogleTest and KUnit suites in guests", action_of<Test>};

}  // namespace rdmalab::cli
