// SPDX-License-Identifier: GPL-2.0
// The workloads of the tables, as the program "workload" runs them in guests.
#pragma once

#include "suite/outside.h"
#include "workloads/table.h"

namespace rdmalab {

inline constexpr const char* kWorkloadHelper = "workload";
inline constexpr const char* kWorkloadPrefix = "Workload.";

// Ours, and then the user's.
std::vector<Workload> all_workloads();

struct WorkloadRun {
  Workload workload;
  std::string fabric;

  std::string test() const { return kWorkloadPrefix + workload.name; }
  std::string name() const { return test() + "/" + fabric; }
};

// Each on each of its fabrics, as far as the filter and the leg's own fabric let it. `with_unfit`
// adds those that cannot run on the leg's fabric, and then say so.
std::vector<WorkloadRun> workload_runs(const Leg& leg, const std::string& filter,
                                       bool with_unfit = false);
// As Suite::adapt: gives the guest their program and their packages.
std::function<void(Leg&)> needing_workloads(const std::vector<WorkloadRun>& runs);
// The value of a result is how often it called a changed function.
Suites workload_suites(const std::vector<WorkloadRun>& runs, SuiteRequest request,
                       const std::string& label = kWorkloads.name);

// Has the leg built with every upper layer that its kernel's source allows.
void add_upper_layers(Leg& leg);
// Gives the leg all that one needs, and returns the command that runs it.
Strings prepare_workload(const std::string& name, Leg& leg);

}  // namespace rdmalab
