// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/json.h"
#include "experiment/proof.h"

namespace rdmalab {

using Proofs = std::vector<KernelProof>;

// Plain text, which a mail can quote.
std::string proof_text(const Proofs& proofs);
Json proof_json(const Proofs& proofs);
// For the reports that tests have. Only a proven kernel passes.
Results proof_results(const Proofs& proofs);

}  // namespace rdmalab
