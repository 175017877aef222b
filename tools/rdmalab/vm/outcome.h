// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/error.h"

namespace rdmalab {

// How a piece of work in a guest ended.
struct Outcome {
  int status = 0;
  bool timed_out = false;
  bool stopped = false;    // the guest ended before the work did
  std::string fault = {};  // what the kernel reported
  std::string stuck = {};  // the blocked tasks, after a time-out

  bool guest_usable() const { return !timed_out && !stopped && fault.empty(); }
};

// The exit status that the command line promises for it.
inline int exit_status(const Outcome& outcome) {
  if (!outcome.fault.empty()) return kExitKernelFault;
  if (outcome.timed_out) return kExitTimedOut;
  return outcome.stopped ? kExitLabError : outcome.status;
}

// What went wrong apart from the command's status, for the user. Empty if nothing did.
inline std::string describe(const Outcome& outcome) {
  if (!outcome.fault.empty()) return "the kernel reported a fault:\n" + outcome.fault;
  if (outcome.timed_out) {
    return "timed out; --timeout sets the limit\n" +
           (outcome.stuck.empty() ? "" : "Blocked tasks:\n" + outcome.stuck);
  }
  return outcome.stopped ? "the guest stopped before the command ended\n" : "";
}

// Ends a command whose guest is no longer usable.
struct GuestFailure : std::runtime_error {
  explicit GuestFailure(const Outcome& outcome)
      : std::runtime_error(describe(outcome)), status(exit_status(outcome)) {}
  int status;
};

// The status of the work. Throws GuestFailure unless the guest is usable.
inline int status_of(const Outcome& outcome) {
  if (!outcome.guest_usable()) throw GuestFailure(outcome);
  return outcome.status;
}

}  // namespace rdmalab
