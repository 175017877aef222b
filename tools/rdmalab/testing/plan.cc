// SPDX-License-Identifier: GPL-2.0
#include "testing/plan.h"

#include <algorithm>

#include "guest/fabric.h"
#include "testing/parse.h"
#include "util/error.h"
#include "util/install.h"
#include "util/process.h"

namespace rdmalab {
namespace {

std::vector<KunitSuite> kunit_suites(const std::string& filter) {
  std::vector<KunitSuite> suites;
  const fs::path folder = install::data("drivers/core/kunit");
  for (const fs::path& file : files_below(folder)) {
    const Strings cases = parse_kunit_source(read_file(folder / file));
    if (std::ranges::any_of(cases,
                            [&](const auto& name) { return matches_filter(filter, name); })) {
      suites.push_back({file.stem(), cases});
    }
  }
  return suites;
}

}  // namespace

Strings Batch::names() const {
  Strings all = tests;
  for (const KunitSuite& suite : suites) append(all, suite.cases);
  return all;
}

TestPlan plan_tests(const fs::path& program, const std::string& filter, const std::string& fabric) {
  TestPlan plan{program.empty() ? install::helper("guest-tests") : fs::canonical(program), filter};
  const std::string usual = fabric.empty() ? fabrics()[0].name : find_fabric(fabric).name;
  const Strings names = fabric_names();
  plan.batches.push_back({"any", usual});
  for (const std::string& name : names) plan.batches.push_back({name, name});
  for (const std::string& name : names) plan.batches.push_back({"races-" + name, name, true});

  for (const std::string& test :
       parse_gtest_list(output_of({{plan.program, "--gtest_list_tests"}}))) {
    const auto own = std::ranges::find_if(
        names, [&](const std::string& name) { return test.ends_with("/" + name); });
    std::string label = own != names.end() ? *own : "any";
    if (contains(test, "Race")) label = "races-" + (own != names.end() ? *own : usual);
    Batch& batch = *std::ranges::find(plan.batches, label, &Batch::label);
    if (matches_filter(filter, test) && (fabric.empty() || batch.fabric == fabric))
      batch.tests.push_back(test);
  }
  if (program.empty()) plan.batches.push_back({"KUnit", usual, false, {}, kunit_suites(filter)});

  std::erase_if(plan.batches,
                [](const Batch& batch) { return batch.tests.empty() && batch.suites.empty(); });
  if (plan.batches.empty()) {
    throw Error("no test matches \"{}\"{}; \"rdmalab test --list\" shows the names", filter,
                fabric.empty() ? "" : " on " + fabric);
  }
  return plan;
}

}  // namespace rdmalab
