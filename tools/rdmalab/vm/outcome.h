// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <functional>

#include "base/error.h"
#include "base/text.h"

namespace rdmalab {

// How a piece of work in a guest ended. Several things may have gone wrong at once.
struct Outcome {
  int status = 0;
  bool timed_out = false;
  bool stopped = false;      // the guest ended before the work did
  bool pipe_closed = false;  // nobody reads our output any more
  std::string fault = {};    // of the kernel, in whole sentences or with its report
  Strings titles = {};       // of the faults
  std::string stuck = {};    // the blocked tasks, after a time-out
  std::string error = {};    // what the lab could not do

  bool guest_usable() const { return !timed_out && !stopped && fault.empty(); }
  // Whether the status is all that there is to say.
  bool clean() const { return guest_usable() && !pipe_closed && error.empty(); }
  Outcome only_faults() const { return {.fault = fault, .titles = titles}; }
  // Keeps the causes of both, and the first status that is not 0.
  Outcome& operator+=(const Outcome& other);
};

// Clean if the report is empty.
Outcome kernel_fault(const std::string& report, const Strings& titles);

// The exit status that the command line promises for it. A fault wins over all else.
int exit_status(const Outcome& outcome);

// All that went wrong apart from the command's status, for the user. Empty if nothing did.
std::string describe(const Outcome& outcome);

// Ends a command with an outcome that is not clean.
struct GuestFailure : std::runtime_error {
  explicit GuestFailure(const Outcome& failed)
      : std::runtime_error(describe(failed)), outcome(failed) {}
  Outcome outcome;
};

// The status of the work. Throws GuestFailure unless the outcome is clean.
inline int status_of(const Outcome& outcome) {
  if (!outcome.clean()) throw GuestFailure(outcome);
  return outcome.status;
}

// What `work` throws, as an outcome.
Outcome attempt(const std::function<void()>& work);

}  // namespace rdmalab
