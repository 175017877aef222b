// SPDX-License-Identifier: GPL-2.0
// A proof from the patch alone.
#pragma once

#include "experiment/proof.h"
#include "experiment/scout.h"

namespace rdmalab {

struct SearchRequest {
  double seconds;
  unsigned seed;
  // Without any, the workloads that may reach the change, as far as the filter lets them.
  std::vector<TrialSubject> subjects;
  std::string filter;
  // The options of "rdmalab run" that give the kernel before the change, and after it
  std::array<Strings, 2> options;
};

// The final proof of a fault that has shown on `side` alone. `prove` makes so many rounds of its
// trial. The finding is flaky if either side fails, but not by the rule of a proof.
KernelProof judge_quarry(Side side, unsigned rounds,
                         const std::function<KernelProof(unsigned rounds)>& prove);
// Whether no later proof may take the place of this one, in which only one side has failed.
bool ends_search(const TestProof& test);

// As prove_changes(), but it finds the test itself. SIGINT ends it with what it has.
KernelProof search_changes(Lab& lab, Experiment experiment, const SearchRequest& request);

}  // namespace rdmalab
