// SPDX-License-Identifier: GPL-2.0
#pragma once

#include <stdexcept>
#include <string>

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
int exit_status(const Outcome& outcome);
// What went wrong apart from the command's status, for the user. Empty if nothing did.
std::string describe(const Outcome& outcome);

// Ends a command whose guest is no longer usable.
struct GuestFailure : std::runtime_error {
  explicit GuestFailure(const Outcome& outcome)
      : std::runtime_error(describe(outcome)), status(exit_status(outcome)) {}
  int status;
};

// The status of the work. Throws GuestFailure unless the guest is usable.
int status_of(const Outcome& outcome);

}  // namespace rdmalab
