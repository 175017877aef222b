// SPDX-License-Identifier: GPL-2.0
// The benchmarks, on a stock leg and a patched one in turns.

#include "suite/bench.h"
#include "cli/options.h"
#include "report/measures.h"

namespace rdmalab::cli {
namespace {

struct Bench {
  SetOptions set;
  std::string filter = "*", suite;
  unsigned rounds = 5;
  bool json = false;

  void add_to(CLI::App& app) {
    set.add_kernel_options(app);
    option(app, "--filter", "F", filter, "Which benchmarks");
    option(app, "--suite", "blktests=DIR", suite, "Add the benchmark of this checkout");
    option(app, "--rounds", "N", rounds, "How many samples of each; by default 5")
        ->check(CLI::Range(1, 1000).description(""));
    json_flag(app, json);
  }

  int run() const {
    std::vector<Leg> legs = set.legs();
    const std::string prefix = kBlktests.name + "=";
    if (!suite.empty() && !suite.starts_with(prefix))
      throw Error("--suite {}: a benchmark needs it only for {}DIR", suite, prefix);
    if (!suite.empty()) prepare_suites({suite}, legs);
    Leg& leg = legs[0];
    leg.poisoned = false;
    const Experiment experiment{
        .legs = {stock_beside(leg), leg},
        .suites = bench_suites(
            filter, suite.empty() ? fs::path() : fs::canonical(suite.substr(prefix.size()))),
        .rounds = rounds,
        .in_turns = true};
    Lab lab(experiment.legs);
    const Results samples = without_skips(run_experiment(lab, experiment));
    fmt::print("{}", measures_report(compare_legs(samples, 2), lab.kernel(leg.build.kernel).release,
                                     rounds, json));
    return 0;
  }
};

}  // namespace

const Subcommand kBench = {"bench", "Measure stock beside patched", action_of<Bench>};

}  // namespace rdmalab::cli
