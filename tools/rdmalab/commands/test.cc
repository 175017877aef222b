// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>

#include <algorithm>

#include "commands/commands.h"
#include "report/test_report.h"
#include "testing/parse.h"
#include "testing/runner.h"
#include "util/error.h"

namespace rdmalab::commands {
namespace {

void list(const TestPlan& plan) {
  for (const Batch& batch : plan.batches) {
    Strings names = batch.tests;
    for (const KunitSuite& suite : batch.suites) append(names, suite.cases);
    for (const std::string& name : names) {
      if (matches_filter(plan.filter, name)) fmt::print("{}\n", name);
    }
  }
}

}  // namespace

int test(const Options& options) {
  Lab lab(options);
  const TestPlan plan = plan_tests(options.program, options.filter, options.fabric);
  if (options.list) {
    list(plan);
    return 0;
  }
  // Better to hear now that the report cannot be written.
  if (!options.junit.empty()) open_file(options.junit, O_WRONLY | O_CREAT);

  std::vector<Setup> setups;
  for (const std::string& name :
       options.kernels.empty() ? Strings{options.kernel()} : options.kernels) {
    const auto same = [&](const Setup& setup) {
      return setup.set.kernel.lineage == lab.kernel(name).lineage;
    };
    if (std::ranges::none_of(setups, same)) setups.push_back(lab.prepare(name, options.stock));
  }
  const TestResults results = run_tests(lab, setups, plan);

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
