// SPDX-License-Identifier: GPL-2.0
// What one trial shows, and what that means beside the other side.
#pragma once

#include <set>

#include "suite/suite.h"

namespace rdmalab {

// What a search disturbs.
struct TrialSubject {
  std::string name;
  Suite suite;
  Strings replay;  // the command of rdmalab that runs it, and its own arguments
};

// These leave their guest running, so that trials can share it.
TrialSubject workload_subject(const std::string& name, const std::string& fabric);
TrialSubject command_subject(const Strings& argv);

using Titles = std::set<std::string>;

// Of a hurried guest that was given up.
inline constexpr const char* kNoAnswer = "no answer from the kernel";
// Of one that has ended in another way.
inline constexpr const char* kNoReport = "end of the guest without a report";
inline bool is_hang(const std::string& title) {
  return title == kNoAnswer || title == kLockup || title.starts_with("teardown cannot ");
}

inline bool is_leak(const std::string& title) {
  return title.starts_with("memory leak");
}

// With the name of a test, the title of one that fails although nothing is disturbed.
inline constexpr const char* kPlainFailure = "undisturbed failure of ";

struct Sighting {
  // Of faults, leaks and wrong data. A disturbance gives the work good reasons for any other
  // failure.
  Titles titles = {};
  Result result = {};  // the one that says most
  std::set<std::string> met_in =
      {};                   // its tests that came to all of the disturbances, or to a fault
  bool is_met = false;      // it came to all of its disturbances
  bool is_unclear = false;  // the lab could not see it to the end
  bool has_passed = true;
  bool ends_guest = false;
  double longest = 0;  // the seconds of its slowest test
  std::vector<std::shared_ptr<const Trace>> traces = {};

  // Adds a result of a trial with those disturbances.
  void add(const Result& more, const Disturbances& disturbances);
  // Gives a title to what ended a hurried guest without one, so that it gets a closer look.
  void suspect();
  // Whether those tests all met the disturbances, and it was then seen to its end.
  bool has_survived(const std::set<std::string>& tests) const {
    return is_met && !is_unclear && std::ranges::includes(met_in, tests);
  }
};

// One more trial in the session's guest.
Sighting sight(Session& session, const TrialSubject& subject);
// Ends that guest, and adds what its teardown shows.
void sight_teardown(Session& session, Sighting& sighting);

// A trial by which one side has failed in a guest of its own, and the other has not.
struct Contrast {
  Titles own, shared;
  std::set<std::string> tests;  // that the other side must have met it in
  std::string label;            // of the side that has failed
};

// The titles that `own` has and `other` has not. None if `other` has any that `own` has not, since
// one bug that writes at random gives many titles, or any that cut its run short.
Titles only_in(const Titles& own, const Titles& other);

// For a proof. It fails only by a title that is not shared, and is skipped unless it fails or has
// survived. It throws once it `is_interrupted`.
Suite trial_suite(const TrialSubject& subject, const Contrast& contrast,
                  const std::atomic<bool>& is_interrupted);

}  // namespace rdmalab
