// SPDX-License-Identifier: GPL-2.0
#include "experiment/proof.h"

#include <cmath>

#include "series/overlay.h"

namespace rdmalab {
namespace {

constexpr unsigned kMostRepeats = 20;
constexpr double kSignificance = 0.05;

bool fails_sometimes(const Tally& tally) {
  return tally.failures > 0 && tally.failures < tally.runs;
}

UserPatches patches_to_prove(const Series& series) {
  return series.patches.empty() ? reversed(series.reverts) : series.patches;
}

// A leg before the first patch, and one after each.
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

// Each gets our build of all that any of them changes, so that only the patches differ.
void build_alike(Lab& lab, std::vector<Leg>& steps, size_t fullest) {
  const auto build = [&](const Leg& leg) {
    ModuleSet set;
    if (const Outcome built = attempt([&] { set = lab.module_set(leg.build); }); !built.clean())
      throw Error("cannot build \"{}\": {}", leg.label, built.error);
    return set;
  };
  const ModuleSet set = build(steps[fullest]);
  for (size_t i = 0; i < steps.size(); ++i) {
    if (i == fullest) continue;
    Build& other = steps[i].build;
    other.own_kernel = set.own_kernel;
    for (const fs::path module : set.reached()) {
      if (other.series.stock || !is_staged(module.parent_path() / "Makefile"))
        other.rebuilt.insert(module);
    }
    build(steps[i]);
  }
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
  if (test.finding == Finding::kProven && !before.failure->is_witness()) {
    test.finding = Finding::kFlaky;
    test.remark = "It fails before, but by no check of its own.";
  }
  if (test.finding != Finding::kProven && test.finding != Finding::kRegression) return;
  test.turn = test.steps.size() - 1;
  const auto is_like_last = [&](const Tally& step) {
    return step.runs > 0 && (step.failures > 0) == (test.steps.back().failures > 0);
  };
  while (test.turn > 1 && is_like_last(test.steps[test.turn - 1])) --test.turn;
}

void run_steps(Lab& lab, Experiment experiment, KernelProof& proof) {
  const unsigned most = experiment.legs[0].machine.debugger.empty() ? kMostRepeats : 0;
  Results results;
  for (unsigned done = 0;;) {
    append(results, run_experiment(lab, experiment));
    tally(results, each(experiment.legs, &Leg::label), proof);
    const bool first = std::exchange(done, done + experiment.rounds) == 0;
    // All the repeats are made: to stop at the first p that is small enough would cheat the test.
    if (done >= most || std::ranges::none_of(proof.tests, &TestProof::needs_chance)) break;
    if (first)
      progress(fmt::format("\"before\" fails only sometimes, so each side runs {} times", most));
    experiment.rounds = std::min(experiment.rounds, most - done);
  }
  if (proof.tests.empty())
    throw Error("nothing ran on both sides\n{}", indent(join(proof.skipped, "\n"), "  "));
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
  if (before.runs == 0) return Finding::kFlaky;
  if (before.failures == 0)
    return after.failures == 0 ? Finding::kNotReproduced : Finding::kRegression;
  if (after.failures == 0) {
    return !fails_sometimes(before) || chance_of(before, after) <= kSignificance ? Finding::kProven
                                                                                 : Finding::kFlaky;
  }
  return fails_sometimes(before) || fails_sometimes(after) ? Finding::kFlaky : Finding::kNotFixed;
}

bool TestProof::needs_chance() const {
  return fails_sometimes(steps.front()) && steps.back().failures == 0;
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

void tally(const Results& results, const Strings& steps, KernelProof& proof) {
  check_that_all_ran(results, steps);
  proof.tests.clear();
  proof.skipped.clear();
  for (const Comparison& runs : compare_legs(results, steps.size())) {
    TestProof test{runs.name, std::vector<Tally>(steps.size())};
    std::optional<std::string> skip;
    Results all = runs.before;
    append(all, runs.after);
    for (Result& run : all) {
      if (run.kernel_fault()) run.verdict = Verdict::kFailed;
      Tally& step = test.steps[run.leg];
      if (run.verdict == Verdict::kSkipped) {
        if (run.leg == 0 || run.leg + 1 == steps.size()) skip = run.detail;
        continue;
      }
      ++step.runs;
      if (run.verdict == Verdict::kPassed) continue;
      ++step.failures;
      if (!step.failure || (run.kernel_fault() && !step.failure->kernel_fault()) ||
          (run.is_witness() && !step.failure->is_witness()))
        step.failure = run;
    }
    const Tally &before = test.steps.front(), &after = test.steps.back();
    if (skip && !(after.failure && after.failure->kernel_fault())) {
      proof.skipped.push_back(test.name + ": " + *skip);
    } else if (after.failures > 0 || (before.runs > 0 && after.runs > 0)) {
      conclude(test);
      const bool is_ending = all.back().frame || test.name.starts_with(kLeakScan);
      if (!is_ending || test.finding != Finding::kNotReproduced) proof.tests.push_back(test);
    }
  }
}

KernelProof prove_steps(Lab& lab, Experiment experiment, size_t fullest) {
  const Build& last = experiment.legs.back().build;
  KernelProof proof{.kernel = {last.kernel.name}};
  experiment.in_turns = experiment.keep_going = true;
  const auto work = [&] {
    proof.kernel = lab.kernel(last.kernel);
    build_alike(lab, experiment.legs, fullest);
    proof.kernel = lab.module_set(last).kernel;
    run_steps(lab, experiment, proof);
  };
  proof.error = attempt(work).error;
  if (!proof.error.empty()) proof.tests.clear();
  return proof;
}

KernelProof prove_changes(Lab& lab, Experiment experiment) {
  const Series given = experiment.legs.at(0).build.series;
  experiment.legs = steps_of(experiment.legs[0]);
  const bool reverting = given.patches.empty() && !given.reverts.empty();
  KernelProof proof = prove_steps(lab, experiment, reverting ? 0 : experiment.legs.size() - 1);
  proof.patches = patches_to_prove(given);
  return proof;
}

}  // namespace rdmalab
