// SPDX-License-Identifier: GPL-2.0
#include "suite/result.h"

namespace rdmalab {

bool Result::is_tested() const {
  return verdict == Verdict::kFailed ||
         (verdict == Verdict::kPassed && !frame && !name.starts_with(kLeakScan));
}

Results combined(Results first, const Results& other) {
  for (Result result : other) {
    const auto same = std::ranges::find(first, result.name, &Result::name);
    if (same == first.end()) {
      first.push_back(result);
      continue;
    }
    if (!same->has_failed() && (result.has_failed() || result.verdict == Verdict::kSkipped))
      std::swap(*same, result);
    same->outcome += result.outcome.only_faults() += {.error = result.outcome.error};
  }
  return first;
}

}  // namespace rdmalab
