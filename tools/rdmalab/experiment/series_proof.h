// SPDX-License-Identifier: GPL-2.0
// Our own patches as input of a proof, each with the tests that it names.
#pragma once

#include "experiment/proof.h"

namespace rdmalab {

struct PatchProof {
  Patch patch;
  bool applicable = true;
  std::string remark = {};  // why it is not proven
  std::optional<KernelProof> proof = {};
  Strings left_out = {};  // of the side before

  bool is_proven() const { return proof && proof->finding() == Finding::kProven; }
  bool is_settled() const { return !applicable || is_proven(); }
};

// `experiment` has one leg, with all our patches. For one that a tree has itself, the side before
// is the revision `base`.
PatchProof prove_patch(Lab& lab, Experiment experiment, const std::string& base,
                       const Patch& patch);

}  // namespace rdmalab
