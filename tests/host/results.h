// SPDX-License-Identifier: GPL-2.0
// Results for tests of what judges them, without a guest.
#pragma once

#include "host/tool.h"
#include "suite/result.h"

namespace rdmalab {

// 'p' passed, 's' skipped, 'e' an error, 'f' failed by a check of its own, 't' timed out, and a
// capital a kernel fault of that title. The name "P.a" is of the program P, and the name "P" is its
// frame.
inline Result result_like(char kind, const std::string& name = "P.a",
                          const std::string& kernel = "6.1") {
  Result result{.name = name,
                .detail = "as recorded",
                .asserted = kind == 'f',
                .frame = !contains(name, "."),
                .program = name.substr(0, name.find('.')),
                .kernel = kernel};
  if (kind == 'p') result.verdict = Verdict::kPassed;
  if (kind == 's') result.verdict = Verdict::kSkipped;
  if (kind == 'e') result.verdict = Verdict::kError, result.outcome.error = "no guest\n";
  if (kind == 'f') result.outcome.status = 7;
  if (kind == 't') result.outcome.timed_out = true;
  if (isupper(kind) != 0)
    result.outcome = kernel_fault("BUG", {fmt::format("WARNING in {}", kind)});
  return result;
}

}  // namespace rdmalab
