// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include <algorithm>
#include <random>

#include "commands/commands.h"
#include "report/test_report.h"
#include "testing/parse.h"
#include "testing/runner.h"
#include "testing/soak.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

void list(const TestPlan& plan) {
  for (const Batch& batch : plan.batches) {
    for (const std::string& name : batch.names()) {
      if (matches_filter(plan.filter, name)) fmt::print("{}\n", name);
    }
  }
}

std::vector<Setup> setups_for(Lab& lab, const Options& options, const std::string& usual_kernel) {
  // Better to hear now that the report cannot be written.
  if (!options.junit.empty()) open_file(options.junit, O_WRONLY | O_CREAT);

  std::vector<Setup> setups;
  for (const std::string& name :
       options.kernels.empty() ? Strings{usual_kernel} : options.kernels) {
    const auto same = [&](const Setup& setup) {
      return setup.set.kernel.lineage == lab.kernel(name).lineage;
    };
    if (std::ranges::none_of(setups, same)) setups.push_back(lab.prepare(name, options.stock));
  }
  return setups;
}

TestResults soak(Lab& lab, const Options& options) {
  const unsigned seed = options.seed ? *options.seed : std::random_device()();
  TestResults results;
  for (const Setup& setup : setups_for(lab, options, "6.12-debug")) {
    for (const TestResult& result :
         run_soak(lab, setup, lab.chosen_fabric(), options.soak_minutes, seed))
      results.push_back(result);
  }
  return results;
}

}  // namespace

int test(const Options& options) {
  Lab lab(options);
  TestResults results;
  if (options.soak_minutes > 0) {
    results = soak(lab, options);
  } else {
    const TestPlan plan = plan_tests(options.program, options.filter, lab.chosen_fabric());
    if (options.list) {
      list(plan);
      return 0;
    }
    results = run_tests(lab, setups_for(lab, options, options.kernel()), plan);
  }

  if (options.json || options.tap) {
    fmt::print("{}", options.json ? json_report(results) : tap_report(results));
    fmt::print(stderr, "{}", closing_line(results));
  } else {
    fmt::print("{}", text_report(results));
  }
  if (!options.junit.empty()) write_file(options.junit, junit_report(results));
  if (std::ranges::any_of(results, &TestResult::kernel_fault)) return kExitKernelFault;
  return std::ranges::count(results, Verdict::kFailed, &TestResult::verdict) > 0 ? kExitFailed : 0;
}

}  // namespace rdmalab::commands
