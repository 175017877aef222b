// SPDX-License-Identifier: GPL-2.0
// Whether patches fix what a test shows.
#pragma once

#include "experiment/experiment.h"
#include "experiment/search_record.h"
#include "experiment/tally.h"

namespace rdmalab {

// Of each side, if only Fisher's test can decide
constexpr unsigned kMostRepeats = 20;

// Of a kernel's tests, the first in this order speaks for all.
enum class Finding { kRegression, kFlaky, kProven, kNotFixed, kNotReproduced };

const char* name_of(Finding finding);

// Fisher's one-sided test: the chance that so many of the failures fall to `before` by luck.
double chance_of(const Tally& before, const Tally& after);
Finding judge(const Tally& before, const Tally& after);

struct TestProof {
  std::string name;
  std::vector<Tally> steps;  // before the first patch, and after each
  Finding finding = Finding::kFlaky;
  size_t turn = 0;  // the step at which a proof or a regression sets in
  std::string remark = {};

  // Whether only Fisher's test can decide it.
  bool needs_chance() const;
};

struct KernelProof {
  Kernel kernel = {};
  UserPatches patches = {};  // none if edited files are what is proven
  std::vector<TestProof> tests = {};
  Strings skipped = {};
  std::string error = {};                 // why nothing is known
  std::optional<Coverage> coverage = {};  // of "after"
  std::optional<SearchRecord> search = {};

  std::optional<Finding> finding() const;
};

// Proven only if each is. Nothing if one has an error.
std::optional<Finding> finding_of(const std::vector<KernelProof>& proofs);

// Fills in the tests of `proof`. `run` gives the results of so many rounds on each of the steps,
// whose labels are `steps`. There may be `most` rounds, if only Fisher's test can decide. Throws if
// a step could not run.
void judge_steps(const Strings& steps, unsigned rounds, unsigned most,
                 const std::function<Results(unsigned rounds)>& run, KernelProof& proof);

UserPatches patches_to_prove(const Series& series);
// A leg before the first of the user's changes, and one after each.
std::vector<Leg> steps_of(const Leg& given);

// The one with the most changes to the kernel's source.
size_t fullest_step(const Series& given, size_t steps);
// Each gets our build of all that any of them changes, so that only the patches differ.
void build_alike(Lab& lab, std::vector<Leg>& steps, size_t fullest);

// The legs of `experiment` are the steps: one before the first patch, and one after each.
KernelProof prove_steps(Lab& lab, Experiment experiment, size_t fullest);
// The one leg of `experiment` has all of the user's changes. With `patches` among them, those are
// proven. Otherwise what the `reverts` take out is, or else the edited files.
KernelProof prove_changes(Lab& lab, Experiment experiment);

}  // namespace rdmalab
