// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

enum class Verdict { kPassed, kFailed, kSkipped };

struct TestResult {
  std::string name;
  Verdict verdict = Verdict::kFailed;
  std::string detail = {};  // why it failed or was skipped
  std::string kernel = {};
  double seconds = 0;
  bool kernel_fault = false;
};

using TestResults = std::vector<TestResult>;

}  // namespace rdmalab
