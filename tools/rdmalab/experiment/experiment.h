// SPDX-License-Identifier: GPL-2.0
// Legs times suites give results. Every command that boots a guest is one of these.
#pragma once

#include "suite/suite.h"

namespace rdmalab {

struct Experiment {
  std::vector<Leg> legs;
  Suites suites;
  std::chrono::seconds timeout{600};  // for each piece of work; zero for none
  unsigned rounds = 1;                // how often each suite runs, in the same guest
  // One guest works at a time, and the legs take turns in each round, so that a change in the
  // host's load falls on all. Otherwise as many work as there are CPUs.
  bool in_turns = false;
  // What cannot be built, booted or run gives results that are errors. Otherwise the experiment
  // stops there, and throws GuestFailure.
  bool keep_going = false;
};

// How many work at once, unless they take turns.
size_t most_guests();

// The results are in the order of the suites.
Results run_experiment(Lab& lab, const Experiment& experiment);

// Why those that are errors did not run.
Outcome errors_in(const Results& results);

// The results of one name and device, on an experiment's last leg and on the one before, if any.
struct Comparison {
  std::string name;
  std::string device;
  Results before = {};
  Results after = {};
};

// In the order of their first results.
std::vector<Comparison> compare_legs(const Results& results, size_t legs);

}  // namespace rdmalab
