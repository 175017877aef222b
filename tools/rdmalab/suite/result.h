// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <array>
#include <memory>

#include "base/text.h"
#include "vm/outcome.h"

namespace rdmalab {

struct Trace;

// An error is a failure of the lab, and says nothing of the test.
enum class Verdict { kPassed, kFailed, kSkipped, kError };
inline constexpr std::array<std::string_view, 4> kVerdictNames = {"passed", "failed", "skipped",
                                                                  "error"};

struct Result {
  std::string name;
  Verdict verdict = Verdict::kFailed;
  std::string detail = {};  // why it failed or was skipped
  Outcome outcome = {};     // of its guest
  bool asserted = false;    // the test ran, and a check of its own failed
  bool frame = false;       // of what surrounds tests, and so no test unless it fails

  std::shared_ptr<const Trace> trace = {};  // of a trial

  // For an observation
  std::string device = {}, seen = {}, wanted = {};
  // For a measurement
  std::string unit = {};
  double value = 0;

  // Where and how long it ran
  std::string program = {};  // a user's, which decides itself what tests it has
  std::string option = {};   // its suite's
  size_t leg = 0, suite = 0;
  std::string kernel = {};
  double seconds = 0;

  bool kernel_fault() const { return !outcome.fault.empty(); }
  // As opposed to a skip, an error, or a check around the tests.
  bool is_tested() const;
  // Before Session::record() too.
  bool has_failed() const {
    return verdict == Verdict::kFailed || verdict == Verdict::kError || !outcome.clean();
  }
  // Whether it failed for what it looks at, and not for a time-out, a reboot or a bad start.
  bool is_witness() const { return verdict == Verdict::kFailed && (asserted || kernel_fault()); }
};

using Results = std::vector<Result>;

inline constexpr std::string_view kLeakScan = "LeakScan.";

// Says which suite that the user has named tested nothing on a kernel. Empty if there is none.
std::string untested_suite(const Results& results);

// One result for each name, from those of a pair's two guests. It passes only if it does in both.
// Where both have failed, `first` did so first, and the other's failure may only follow from that.
Results combined(Results first, const Results& other);

}  // namespace rdmalab
