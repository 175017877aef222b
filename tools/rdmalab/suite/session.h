// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "lab/lab.h"
#include "suite/result.h"

namespace rdmalab {

// One suite's use of one leg. Its guests start when they are first needed, and again after a result
// that broke one, so a test that crashes or hangs fails alone.
class Session {
 public:
  Lab& lab;
  const Leg leg;
  const ModuleSet& set;
  std::chrono::seconds timeout;
  std::function<void(Result)> report;
  std::function<void(const std::string&)> announce = [](const std::string&) {};

  // The one of rank 0.
  Guest& guest();
  // Does the test `name` in each guest at once, and combines their results. All stay up until all
  // have ended, and a failure gives the other only a little longer.
  Results run_all(const std::string& name, const std::function<Results(Guest&)>& test);
  Result run(const std::string& name, const std::function<Result(Guest&)>& test);
  // The result fails, and says why, unless its outcome is clean.
  void record(Result result);
  void measured(const std::string& name, const char* unit, double value);
  // Ends the guests. Returns how their teardown and the scan for leaks went.
  Outcome finish();
  // The same, but it records "Teardown.`label`", and "LeakScan.`label`" on a kernel that can tell.
  void conclude(const std::string& label);

  Trial trial = {leg.disturbances};                  // for each test, if the build is hooked
  const std::atomic<bool>* is_called_off = nullptr;  // from then on, its results mean nothing
  bool scans_for_leaks = true;                       // when it finishes
  Guests running = {};
  Clock::time_point start = Clock::now();

 private:
  // A test that does not meet its disturbances is skipped.
  Results disturbed(const std::function<Results(Guest&)>& test);
  // In each guest that is still usable.
  Outcome in_each(Outcome (Guest::*check)());
};

}  // namespace rdmalab
