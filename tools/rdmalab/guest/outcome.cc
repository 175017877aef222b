// SPDX-License-Identifier: GPL-2.0
#include "guest/outcome.h"

#include "util/error.h"

namespace rdmalab {

int exit_status(const Outcome& outcome) {
  if (!outcome.fault.empty()) return kExitKernelFault;
  if (outcome.timed_out) return kExitTimedOut;
  return outcome.stopped ? kExitLabError : outcome.status;
}

int status_of(const Outcome& outcome) {
  if (!outcome.guest_usable()) throw GuestFailure(outcome);
  return outcome.status;
}

std::string describe(const Outcome& outcome) {
  if (!outcome.fault.empty()) return "the kernel reported a fault:\n" + outcome.fault;
  if (outcome.timed_out) {
    return "timed out; --timeout sets the limit\n" +
           (outcome.stuck.empty() ? "" : "Blocked tasks:\n" + outcome.stuck);
  }
  return outcome.stopped ? "the guest stopped before the command ended\n" : "";
}

}  // namespace rdmalab
