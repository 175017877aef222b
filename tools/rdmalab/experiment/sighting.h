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
inline bool is_hang(const std::string& title) {
  return title == kNoAnswer || title.starts_with("teardown cannot ");
}

struct Sighting {
  // Of faults, leaks and wrong data. A disturbance gives the work good reasons for any other
  // failure.
  Titles titles = {};
  Result result = {};       // the one that says most
  bool is_met = false;      // it came to all of its disturbances
  bool is_unclear = false;  // the lab could not see it to the end
  bool has_passed = true;
  bool ends_guest = false;
  double longest = 0;  // the seconds of its slowest test
  std::vector<std::shared_ptr<const Trace>> traces = {};

  // Adds a result of a trial with those disturbances.
  void add(const Result& more, const Disturbances& disturbances);
  // Whether it is known how its side takes the disturbances.
  bool is_telling() const { return !titles.empty() || (is_met && !is_unclear); }
};

// One more trial in the session's guest.
Sighting sight(Session& session, const TrialSubject& subject);
// Ends that guest, and adds what its teardown shows.
void sight_teardown(Session& session, Sighting& sighting);

// The titles that `own` has and `other` has not. None if `other` has any that `own` has not, since
// one bug that writes at random gives many titles.
Titles only_in(const Titles& own, const Titles& other);

// For a proof. It fails only by a title outside `shared`, and is skipped unless it is telling.
Suite trial_suite(const TrialSubject& subject, const Titles& shared);

}  // namespace rdmalab
