// SPDX-License-Identifier: GPL-2.0
#include "experiment/search.h"

#include <csignal>

#include "experiment/hunt.h"
#include "experiment/selection.h"
#include "modules/kin.h"

namespace rdmalab {
namespace {

std::atomic<bool> has_had_sigint = false;

// The second one ends the tool as usual.
class CatchingSigint {
 public:
  CatchingSigint() {
    struct sigaction action {};
    action.sa_handler = [](int) { has_had_sigint = true; };
    action.sa_flags = SA_RESTART | static_cast<int>(SA_RESETHAND);
    sigaction(SIGINT, &action, &usual_);
  }
  CatchingSigint(const CatchingSigint&) = delete;
  CatchingSigint& operator=(const CatchingSigint&) = delete;
  ~CatchingSigint() { sigaction(SIGINT, &usual_, nullptr); }

 private:
  struct sigaction usual_ {};
};

// The likeliest first.
std::vector<TrialSubject> workloads_for(const Leg& leg, const ModuleSet& set,
                                        const std::string& filter) {
  std::vector<Candidate> candidates = candidates_of(leg, set, filter);
  std::vector<WorkloadRun> runs = first_runs(candidates);
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::is_direct);
  for (const Candidate& candidate : candidates) runs.push_back(candidate.run);
  // The change may be in the kernel's image, or in a module that is loaded on demand.
  if (runs.empty()) runs = workload_runs(leg, filter);
  if (runs.empty()) throw Error("no workload matches \"{}\"", filter);

  std::vector<TrialSubject> subjects;
  std::set<std::string> names;
  for (const WorkloadRun& run : runs) {
    if (names.insert(run.name()).second)
      subjects.push_back(workload_subject(run.workload.name, run.fabric));
  }
  return subjects;
}

// By today's rule of repeats, in new guests, and on a host that does nothing else.
KernelProof prove_quarry(Lab& lab, Experiment experiment, size_t fullest,
                         const TrialSubject& subject, const Quarry& quarry) {
  for (Leg& step : experiment.legs) step.disturbances = quarry.idea.disturbances;
  experiment.suites = {trial_suite(subject, quarry.contrast, has_had_sigint)};
  return judge_quarry(quarry.side, experiment.rounds, [&](unsigned rounds) {
    experiment.rounds = rounds;
    return prove_steps(lab, experiment, fullest);
  });
}

// One failure of "after" is enough for a test of the user's. Among a search's many trials it is
// not, so a regression must hold by the rule of a proof.
bool is_settled(const TestProof& test, Side side) {
  const Tally &before = test.steps.front(), &after = test.steps.back();
  if (side == kBefore) return test.finding == Finding::kProven && !after.skip;
  return test.finding == Finding::kRegression && before.always_passes() && !before.skip &&
         judge(after, before) == Finding::kProven;
}

// What tells the sides apart is then chance. Each has a snapshot of its own, so that can repeat.
bool has_run_no_changed_line(Lab& lab, const std::vector<Leg>& sides) {
  return std::ranges::all_of(sides, [&](const Leg& side) {
    const std::optional<Coverage> coverage = lab.coverage(side);
    return coverage && coverage->is_untested();
  });
}

void hunt_for_proof(Lab& lab, Experiment experiment, size_t fullest, const SearchRequest& request,
                    KernelProof& proof) {
  const Leg &before = experiment.legs.front(), &after = experiment.legs.back();
  const std::vector<TrialSubject> subjects =
      !request.subjects.empty()
          ? request.subjects
          : workloads_for(before, lab.module_set(experiment.legs.at(fullest).build),
                          request.filter);
  Strings message;
  for (const UserPatch& patch : proof.patches)
    append(message, lines(patch.subject + "\n" + patch.body));
  const CatchingSigint catching;
  Hunt hunt({lab,
             {before, after},
             subjects,
             experiment.timeout,
             request.options,
             message,
             has_had_sigint},
            request.seed);
  progress(fmt::format("searching for up to {} s with --seed {}", request.seconds, request.seed));

  std::optional<Replay> witness;
  proof.tests = {{"search", std::vector<Tally>(experiment.legs.size()), Finding::kNotReproduced}};
  while (const std::optional<Quarry> quarry = hunt.run(request.seconds)) {
    const std::string& title = *quarry->contrast.own.begin();
    const Replay replay = hunt.replay_of(quarry->side, quarry->idea, title);
    if (quarry->side == kBefore && has_run_no_changed_line(lab, {before, after})) {
      progress("that is no proof: no changed line has run on either side");
      hunt.add_unproven(quarry->side, quarry->idea, quarry->contrast.own);
      continue;
    }
    progress("proving it: " + replay.sentence);
    experiment.timeout = hunt.limit_of(quarry->idea);
    KernelProof tried =
        prove_quarry(lab, experiment, fullest, subjects.at(quarry->idea.subject), *quarry);
    if (has_had_sigint || !tried.error.empty() || tried.finding() == Finding::kNotReproduced) {
      const std::string why = tried.error.empty() ? "it does not fail again" : trim(tried.error);
      if (!has_had_sigint) progress("that is no proof: " + why);
      hunt.add_unproven(quarry->side, quarry->idea, quarry->contrast.own);
      continue;
    }
    const TestProof& test = tried.tests.at(0);
    if (test.steps.front().failures > 0 && test.steps.back().failures > 0) {
      hunt.add_other_fault(quarry->idea, test.steps.front().titles, test.steps.back().titles);
      continue;
    }
    proof.tests = tried.tests;
    witness = replay;
    if (ends_search(test)) break;
  }
  proof.search = hunt.record();
  if (witness) proof.search->witness = witness;
}

}  // namespace

KernelProof judge_quarry(Side side, unsigned rounds,
                         const std::function<KernelProof(unsigned)>& prove) {
  KernelProof proof = prove(rounds);
  // The search has seen it fail, so a few runs that pass say little.
  const auto is_in_doubt = [&](const TestProof& test) {
    return side == kBefore ? test.finding == Finding::kNotReproduced
                           : test.steps.front().always_passes() && !is_settled(test, side);
  };
  if (proof.finding() && rounds < kMostRepeats && is_in_doubt(proof.tests.at(0))) {
    progress(fmt::format("\"{}\" fails only sometimes, so each side runs {} times more",
                         side == kBefore ? "before" : "after", kMostRepeats));
    KernelProof more = prove(kMostRepeats);
    // Runs that show nothing do not take back what the first have shown.
    if (proof.finding() == Finding::kNotReproduced ||
        more.finding().value_or(Finding::kNotReproduced) != Finding::kNotReproduced)
      proof = more;
  }
  for (TestProof& test : proof.tests) {
    if (test.finding != Finding::kNotReproduced && !is_settled(test, side))
      test.finding = Finding::kFlaky;
  }
  return proof;
}

bool ends_search(const TestProof& test) {
  return test.finding == Finding::kProven || test.steps.back().failures > 0;
}

KernelProof search_changes(Lab& lab, Experiment experiment, const SearchRequest& request) {
  const Series given = experiment.legs.at(0).build.series;
  KernelProof proof{.kernel = {experiment.legs[0].build.kernel.name},
                    .patches = patches_to_prove(given)};
  const auto work = [&] {
    make_disturbable(experiment.legs[0]);
    std::vector<Leg>& steps = experiment.legs = steps_of(experiment.legs[0]);
    steps.front().build.counted_against = steps.back().build.series;
    steps.back().build.counted_against = steps.front().build.series;
    const size_t fullest = fullest_step(given, steps.size());
    proof.kernel = lab.kernel(steps[0].build.kernel);
    const Paths kin = kin_of_change(lab.cache(), proof.kernel, steps.front().build.series,
                                    steps.back().build.series);
    for (Leg& step : steps) step.build.hooked->insert(kin.begin(), kin.end());
    build_alike(lab, steps, fullest);
    proof.kernel = lab.module_set(steps.back().build).kernel;
    hunt_for_proof(lab, experiment, fullest, request, proof);
    proof.coverage = lab.coverage(steps.back());
  };
  proof.error = attempt(work).error;
  if (!proof.error.empty()) proof.tests.clear();
  return proof;
}

}  // namespace rdmalab
