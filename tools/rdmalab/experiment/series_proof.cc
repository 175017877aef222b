// SPDX-License-Identifier: GPL-2.0
#include "experiment/series_proof.h"

#include "suite/gtest.h"

namespace rdmalab {
namespace {

std::string doubt_of(const KernelProof& proof) {
  if (!proof.finding()) return "its tests could not run";
  if (proof.finding() == Finding::kProven) return {};
  if (proof.finding() == Finding::kNotReproduced) return "no test notices it";
  const TestProof& test = *std::ranges::find(proof.tests, proof.finding(), &TestProof::finding);
  return trim(fmt::format("{}: {}. {}", test.name, name_of(test.finding), test.remark));
}

}  // namespace

PatchProof prove_patch(Lab& lab, Experiment experiment, const std::string& base,
                       const Patch& patch) {
  Leg after = experiment.legs.at(0);
  const fs::path& source = lab.kernel(after.build.kernel).source;
  const PatchState state = state_of(patch, source).state;
  if (state == PatchState::kNeedless) return {patch, false, "this kernel lacks the fault"};
  const bool in_tree = state == PatchState::kPresent;
  if (patch.is_shim && !in_tree &&
      state_of(find_patch(patch.needs[0]), source).state == PatchState::kPresent)
    return {patch, false, "the tree has the filter itself, and needs no shim"};
  if (in_tree && base.empty())
    return {patch, true, "it is in the tree; name the revision before it with --base"};

  progress("proving " + patch.name);
  Leg before = in_tree ? stock_beside(after, base) : after;
  if (!in_tree) before.build.series.omit = {patch.name};
  before.label = "before";
  after.label = "after";
  experiment.legs = {before, after};
  experiment.suites = own_suites(after, patch.test);
  const KernelProof proof = prove_steps(lab, experiment, 1);
  return {patch, true, doubt_of(proof), proof, before.build.series.left_out()};
}

}  // namespace rdmalab
