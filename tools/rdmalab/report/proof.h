// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/json.h"
#include "experiment/series_proof.h"
#include "report/coverage.h"

namespace rdmalab {

using Proofs = std::vector<KernelProof>;

Coverages coverages_of(const Proofs& proofs);

// Plain text, which a mail can quote.
std::string proof_text(const Proofs& proofs);
Json proof_json(const Proofs& proofs);
// For the reports that tests have. Only a proven kernel passes.
Results proof_results(const Proofs& proofs);

std::string series_proof_text(const Kernel& kernel, const std::vector<PatchProof>& proofs);
Json series_proof_json(const Kernel& kernel, const std::vector<PatchProof>& proofs);

}  // namespace rdmalab
