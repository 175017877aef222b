// SPDX-License-Identifier: GPL-2.0
#include "experiment/selection.h"

#include "base/kmod.h"
#include "series/overlay.h"
#include "suite/loading.h"

namespace rdmalab {

std::vector<Candidate> candidates_of(const Leg& leg, const ModuleSet& set,
                                     const std::string& filter) {
  const ModuleIndex index(set.tree());
  const Strings changed = set.changed_modules(), built_in = set.built_in_modules();
  const auto loads_change = [&](const Strings& modules) {
    return std::ranges::any_of(index.load_order(modules), [&](const fs::path& file) {
      return contains(changed, module_name(file));
    });
  };
  std::vector<Candidate> candidates;
  for (const WorkloadRun& run : workload_runs(leg, filter)) {
    const Fabric& fabric = find_fabric(run.fabric);
    // For any other change, the software adapters show the same, and sooner.
    if (leg.fabric.empty() && !fabric.drivers.empty() &&
        std::ranges::none_of(fabric.drivers, [&](const std::string& path) {
          return contains(changed, module_name(path));
        }))
      continue;
    Strings modules;
    for (const Strings& module : run.workload.modules) modules.push_back(module[0]);
    const bool is_direct = loads_change(modules);
    const auto is_there = [&](const std::string& name) {
      return !index.file_of(name).empty() || contains(built_in, name);
    };
    // One that names a changed module itself says why it cannot run.
    if (!fabric.obstacle(set).empty() ||
        (!std::ranges::all_of(modules, is_there) &&
         std::ranges::find_first_of(modules, changed) == modules.end()))
      continue;
    if (is_direct || loads_change(fabric.modules)) candidates.push_back({run, is_direct});
  }
  // One that is made for a driver reaches what no other does, and a search may not get to the last.
  std::stable_partition(candidates.begin(), candidates.end(), [](const Candidate& one) {
    return one.run.workload.fabrics.size() == 1 && !find_fabric(one.run.fabric).drivers.empty();
  });
  return candidates;
}

std::vector<WorkloadRun> first_runs(const std::vector<Candidate>& candidates) {
  const bool any_direct = std::ranges::any_of(candidates, &Candidate::is_direct);
  std::vector<WorkloadRun> runs;
  for (const auto& [run, is_direct] : candidates) {
    if (is_direct == any_direct && (runs.empty() || runs.back().test() != run.test()))
      runs.push_back(run);
  }
  return runs;
}

std::vector<WorkloadRun> further_runs(const std::vector<Candidate>& candidates,
                                      const Results& results, const Coverage& coverage) {
  const bool all_called = std::ranges::all_of(
      coverage.plan.changed_functions(),
      [&](const CountedFunction& function) { return coverage.counts.at(function.entry) > 0; });
  std::vector<WorkloadRun> runs;
  for (const Candidate& candidate : candidates) {
    const auto has_reached_it = [&](const Result& result) {
      return result.name.starts_with(candidate.run.test() + "/") && result.value > 0;
    };
    if (!contains(each(results, &Result::name), candidate.run.name()) &&
        (!all_called || std::ranges::any_of(results, has_reached_it)))
      runs.push_back(candidate.run);
  }
  return runs;
}

void prepare_selection(Leg& leg) {
  const Strings paths = leg.build.series.changed_paths();
  if (std::ranges::any_of(
          paths, [](const auto& path) { return !is_staged(path) && !is_documentation(path); }))
    leg.build.kernel.additions.fragments.insert("upper");
  if (std::ranges::any_of(paths, [](const auto& path) { return contains(path, "/mlx5/"); }))
    leg.build.kernel.additions.fragments.insert(kMlx5.name);
}

void run_selection(Lab& lab, Experiment& experiment, const std::string& filter, Results& results) {
  const bool had_suites = !experiment.suites.empty();
  for (size_t number = 0; number < experiment.legs.size(); ++number) {
    const Leg& leg = experiment.legs[number];
    const auto has_run = [&](const Result& one) {
      return one.leg == number && one.verdict != Verdict::kError;
    };
    if (had_suites && std::ranges::none_of(results, has_run)) continue;
    ModuleSet set;
    if (const Outcome built = attempt([&] { set = lab.module_set(leg.build); }); !built.clean()) {
      results.push_back({.name = "Lab.Build",
                         .verdict = Verdict::kError,
                         .detail = describe(built),
                         .outcome = built,
                         .leg = number,
                         .kernel = lab.kernel(leg.build.kernel).name});
      continue;
    }
    Results own;
    const auto run = [&](const Suites& suites) {
      Experiment part = experiment;
      part.legs = {leg};
      part.suites = suites;
      for (Result result : suites.empty() ? Results() : run_experiment(lab, part)) {
        result.leg = number;
        result.suite += experiment.suites.size();
        own.push_back(result);
      }
      append(experiment.suites, suites);
    };
    const SuiteRequest request{lab, {leg}, filter, most_guests()};
    const std::vector<Candidate> candidates = candidates_of(leg, set, filter);
    std::vector<WorkloadRun> first = first_runs(candidates);
    if (const auto all = workload_runs(leg, filter); first.empty() && !had_suites)
      first = filter == "*" ? std::vector{all.at(0)} : all;
    Suites suites = workload_suites(first, request);
    Strings rebuilt;
    for (const std::string& path : set.reached()) rebuilt.push_back(module_name(path));
    append(suites, loading_suites(rebuilt, filter));
    run(suites);
    if (const auto coverage = lab.coverage(leg))
      run(workload_suites(further_runs(candidates, own, *coverage), request, "more-workloads"));
    append(results, own);
  }
}

}  // namespace rdmalab
