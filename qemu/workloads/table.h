// SPDX-License-Identifier: GPL-2.0
// The tables of workloads, which the tool and the program "workload" both read.
#pragma once

#include "base/files.h"

namespace rdmalab {

// It has the paths of tables, between colons.
inline constexpr const char* kWorkloadsVariable = "RDMALAB_WORKLOADS";
// The status of a workload that cannot run here. Its last line says why.
inline constexpr int kWorkloadSkips = 77;

struct Workload {
  std::string name;
  Strings fabrics;
  std::vector<Strings> modules;  // each a name and its parameters
  Strings packages;
  Strings command;  // none for one of ours
  fs::path folder;  // of its table, where the command runs
};

// Throws on a row that is wrong.
std::vector<Workload> read_workloads(const Strings& tables);
const Workload& find_workload(const std::vector<Workload>& all, const std::string& name);

}  // namespace rdmalab
