// SPDX-License-Identifier: GPL-2.0
#include "experiment/proof.h"

#include <cmath>

#include "series/overlay.h"

namespace rdmalab {
namespace {

constexpr double kSignificance = 0.05;

bool fails_sometimes(const Tally& tally) {
  return tally.failures > 0 && tally.failures < tally.runs;
}

// A kernel fault is a failure of its run, even where it keeps the test from starting.
void check_that_all_ran(const Results& results, const Strings& steps) {
  for (const Result& result : results) {
    if (!result.kernel_fault() && (result.verdict == Verdict::kError || result.outcome.stopped)) {
      throw Error("cannot run \"{}\": {}", steps[result.leg],
                  result.detail.substr(result.detail.starts_with("error: ") ? 7 : 0));
    }
  }
}

void conclude(TestProof& test) {
  const Tally& before = test.steps.front();
  test.finding = judge(before, test.steps.back());
  test.remark = why_worse(before, test.steps.back());
  if (test.finding == Finding::kProven && !before.failure->is_witness()) {
    test.finding = Finding::kFlaky;
    test.remark = "It fails before, but by no check of its own.";
  }
  if (test.finding != Finding::kProven && test.finding != Finding::kRegression) return;
  const auto is_like_last = [&](const Tally& step) {
    return test.finding == Finding::kProven ? step.always_passes()
                                            : !why_worse(before, step).empty();
  };
  test.turn = test.steps.size() - 1;
  while (test.turn > 1 && is_like_last(test.steps[test.turn - 1])) --test.turn;
}

void tally(const Results& results, size_t steps, KernelProof& proof) {
  proof.tests.clear();
  proof.skipped.clear();
  // By steps. The empty name stands for any program.
  std::vector<std::set<std::string>> started(steps), tested(steps);
  for (const Result& result : results) {
    if (!result.program.empty()) started[result.leg].insert(result.program);
    if (result.is_tested()) tested[result.leg].insert({result.program, ""});
  }
  for (Comparison runs : compare_legs(results, steps)) {
    TestProof test{runs.name, std::vector<Tally>(steps)};
    append(runs.before, runs.after);
    for (const Result& run : runs.before) test.steps[run.leg].add(run);
    const Result& last = runs.before.back();
    for (size_t i = 0; i < steps; ++i) {
      Tally& step = test.steps[i];
      step.missing = step.runs == 0 && !step.skip && started[i].contains(last.program);
    }
    const Tally &before = test.steps.front(), &after = test.steps.back();
    const bool is_worse = !why_worse(before, after).empty();
    if (!is_worse && (before.skip || after.skip)) {
      proof.skipped.push_back(test.name + ": " + after.skip.value_or(before.skip.value_or("")));
    } else if (is_worse ||
               (before.runs > 0 && after.runs > 0 && tested.back().contains(last.program))) {
      conclude(test);
      if (last.is_tested() || test.finding != Finding::kNotReproduced) proof.tests.push_back(test);
    }
  }
}

}  // namespace

const char* name_of(Finding finding) {
  constexpr std::array kNames = {"regression", "flaky", "proven", "not-fixed", "not-reproduced"};
  return kNames.at(static_cast<size_t>(finding));
}

double chance_of(const Tally& before, const Tally& after) {
  const auto log_ways = [](double all, double some) {
    return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
  };
  const unsigned failures = before.failures + after.failures;
  double chance = 0;
  for (unsigned own = before.failures; own <= std::min(failures, before.runs); ++own) {
    chance += std::exp(log_ways(before.runs, own) + log_ways(after.runs, failures - own) -
                       log_ways(before.runs + after.runs, failures));
  }
  return chance;
}

Finding judge(const Tally& before, const Tally& after) {
  if (!why_worse(before, after).empty()) return Finding::kRegression;
  if (before.failures == 0) return Finding::kNotReproduced;
  if (after.failures == 0) {
    return !fails_sometimes(before) || chance_of(before, after) <= kSignificance ? Finding::kProven
                                                                                 : Finding::kFlaky;
  }
  return fails_sometimes(before) || fails_sometimes(after) ? Finding::kFlaky : Finding::kNotFixed;
}

bool TestProof::needs_chance() const {
  return fails_sometimes(steps.front()) && steps.back().always_passes();
}

std::optional<Finding> KernelProof::finding() const {
  if (!error.empty()) return {};
  return std::ranges::min_element(tests, {}, &TestProof::finding)->finding;
}

std::optional<Finding> finding_of(const std::vector<KernelProof>& proofs) {
  std::set<Finding> wrong;
  for (const KernelProof& proof : proofs) {
    if (!proof.finding()) return {};
    if (proof.finding() != Finding::kProven) wrong.insert(*proof.finding());
  }
  return wrong.empty() ? Finding::kProven : *wrong.begin();
}

UserPatches patches_to_prove(const Series& series) {
  return series.patches.empty() ? reversed(series.reverts) : series.patches;
}

void build_alike(Lab& lab, std::vector<Leg>& steps, size_t fullest) {
  const auto build = [&](const Leg& leg) {
    ModuleSet set;
    if (const Outcome built = attempt([&] { set = lab.module_set(leg.build); }); !built.clean())
      throw Error("cannot build \"{}\": {}", leg.label, built.error);
    return set;
  };
  const ModuleSet set = build(steps[fullest]);
  for (size_t i = 0; i < steps.size(); ++i) {
    steps[i].suspects = set.changed_modules();
    if (i == fullest) continue;
    Build& other = steps[i].build;
    other.own_kernel = set.own_kernel;
    other.allow_unbuilt |= i + 1 < steps.size();  // a later patch may be the first to use a file
    for (const fs::path module : set.reached()) {
      if (other.series.stock || !is_staged(module.parent_path() / "Makefile"))
        other.rebuilt.insert(module);
    }
    build(steps[i]);
  }
}

size_t fullest_step(const Series& given, size_t steps) {
  return given.patches.empty() && !given.reverts.empty() ? 0 : steps - 1;
}

std::vector<Leg> steps_of(const Leg& given) {
  const UserPatches patches = patches_to_prove(given.build.series);
  std::vector<Leg> steps(std::max<size_t>(patches.size(), 1) + 1, given);
  if (patches.empty()) steps[0].build.series.edited = {};
  for (size_t i = 0; i < steps.size(); ++i) {
    Series& series = steps[i].build.series;
    if (!given.build.series.patches.empty()) {
      series.patches.resize(i);
    } else if (!patches.empty()) {
      series.reverts.resize(patches.size() - i);
    }
    steps[i].label = i == 0 ? "before" : "after";
    if (i > 0 && i < patches.size()) steps[i].label += " " + patches[i - 1].name;
  }
  return steps;
}

void judge_steps(const Strings& steps, unsigned rounds, unsigned most,
                 const std::function<Results(unsigned)>& run, KernelProof& proof) {
  Results results;
  for (unsigned done = 0;; rounds = std::min(rounds, most - done)) {
    append(results, run(rounds));
    check_that_all_ran(results, steps);
    tally(results, steps.size(), proof);
    const bool first = std::exchange(done, done + rounds) == 0;
    // All the repeats are made: to stop at the first p that is small enough would cheat the test.
    if (done >= most || std::ranges::none_of(proof.tests, &TestProof::needs_chance)) break;
    if (first)
      progress(fmt::format("\"before\" fails only sometimes, so each side runs {} times", most));
  }
  if (proof.tests.empty())
    throw Error("nothing ran on both sides\n{}", indent(join(proof.skipped, "\n"), "  "));
  if (const std::string cause = untested_suite(results); !cause.empty())
    throw Error("{}", trim(cause));
}

KernelProof prove_steps(Lab& lab, Experiment experiment, size_t fullest) {
  const Build& last = experiment.legs.back().build;
  KernelProof proof{.kernel = {last.kernel.name}};
  experiment.in_turns = experiment.keep_going = true;
  const auto work = [&] {
    proof.kernel = lab.kernel(last.kernel);
    build_alike(lab, experiment.legs, fullest);
    proof.kernel = lab.module_set(last).kernel;
    const auto run = [&](unsigned rounds) {
      experiment.rounds = rounds;
      return run_experiment(lab, experiment);
    };
    const unsigned most = experiment.legs[0].machine.debugger.empty() ? kMostRepeats : 0;
    judge_steps(each(experiment.legs, &Leg::label), experiment.rounds, most, run, proof);
    proof.coverage = lab.coverage(experiment.legs.back());
  };
  proof.error = attempt(work).error;
  if (!proof.error.empty()) proof.tests.clear();
  return proof;
}

KernelProof prove_changes(Lab& lab, Experiment experiment) {
  const Series given = experiment.legs.at(0).build.series;
  experiment.legs = steps_of(experiment.legs[0]);
  if (!experiment.legs[0].build.for_gdb)
    experiment.legs.back().build.counted_against = experiment.legs[0].build.series;
  KernelProof proof = prove_steps(lab, experiment, fullest_step(given, experiment.legs.size()));
  proof.patches = patches_to_prove(given);
  return proof;
}

}  // namespace rdmalab
