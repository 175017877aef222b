// SPDX-License-Identifier: GPL-2.0
#include "suite/result.h"

#include <map>

namespace rdmalab {

bool Result::is_tested() const {
  return verdict == Verdict::kFailed ||
         (verdict == Verdict::kPassed && !frame && !name.starts_with(kLeakScan));
}

std::string untested_suite(const Results& results) {
  std::map<std::pair<std::string, std::string>, bool> is_tested;
  for (const Result& result : results) {
    if (!result.option.empty()) is_tested[{result.option, result.kernel}] |= result.is_tested();
  }
  for (const auto& [suite, tested] : is_tested) {
    if (!tested)
      return fmt::format("{} tested nothing on {}, since none of its tests passed or failed\n",
                         suite.first, suite.second);
  }
  return {};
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
