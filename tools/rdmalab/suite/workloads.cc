// SPDX-License-Identifier: GPL-2.0
#include "suite/workloads.h"

#include "base/install.h"
#include "kernel/apt.h"
#include "suite/executables.h"
#include "suite/program.h"
#include "vm/programs.h"

namespace rdmalab {
namespace {

// Without apt, the workload finds its programs on the machine, or says which it lacks.
void add_packages(const Workload& workload, Leg& leg) {
  for (const std::string& package : workload.packages) {
    if (has_apt() && !contains(leg.packages, package)) leg.packages.push_back(package);
  }
}

Result run_workload(Guest& guest, const Strings& argv, std::chrono::seconds limit) {
  const uint64_t before = guest.calls_of_change();
  ProgramRun run;
  run.outcome = guest.run(job_into(run.output, argv), limit);
  uint64_t after = before;
  run.outcome += attempt([&] { after = guest.calls_of_change(); });
  Result result = results_of("", run, kWorkloadSkips).back();
  result.value = static_cast<double>(after - before);
  return result;
}

void prepare_workloads(const fs::path& path, Leg& leg) {
  if (!path.empty())
    throw Error("--suite workloads takes no folder; {} names your tables", kWorkloadsVariable);
  all_workloads();
  add_upper_layers(leg);
}

Suites all_workload_suites(const SuiteRequest& request) {
  return workload_suites(workload_runs(request.legs.at(0), request.filter, true), request);
}

}  // namespace

const SuiteKind kWorkloads = {"workloads", prepare_workloads, all_workload_suites};

std::vector<Workload> all_workloads() {
  std::vector<Workload> all = read_workloads(workload_tables());
  for (const Workload& workload : all) {
    const Outcome wrong = attempt([&] {
      std::ranges::for_each(workload.fabrics, find_fabric);
      std::ranges::for_each(workload.packages, check_package_name);
    });
    if (!wrong.clean()) throw Error("the workload {}: {}", workload.name, trim(wrong.error));
  }
  return all;
}

std::vector<WorkloadRun> workload_runs(const Leg& leg, const std::string& filter, bool with_unfit) {
  std::vector<WorkloadRun> runs;
  for (const Workload& workload : all_workloads()) {
    const bool is_forced = with_unfit && !leg.fabric.empty();
    for (const std::string& fabric : is_forced ? Strings{leg.fabric} : workload.fabrics) {
      const WorkloadRun run{workload, fabric};
      if ((leg.fabric.empty() || leg.fabric == fabric) &&
          matches_filter(filter, run.name(), run.test()))
        runs.push_back(run);
    }
  }
  return runs;
}

std::function<void(Leg&)> needing_workloads(const std::vector<WorkloadRun>& runs) {
  return [runs](Leg& leg) {
    needing_helper(kWorkloadHelper)(leg);
    for (const WorkloadRun& one : runs) add_packages(one.workload, leg);
  };
}

Suites workload_suites(const std::vector<WorkloadRun>& runs, SuiteRequest request,
                       const std::string& label) {
  Suites suites;
  request.filter = "*";
  for (const std::string& fabric : fabric_names()) {
    std::vector<WorkloadRun> own = runs;
    std::erase_if(own, [&](const WorkloadRun& run) { return run.fabric != fabric; });
    if (own.empty()) continue;
    const auto run = [](Guest& guest, const std::string& test, std::chrono::seconds limit) {
      return run_workload(
          guest, {helper_of(guest.leg(), kWorkloadHelper), test.substr(test.find('.') + 1)}, limit);
    };
    TestList list{label, {}, {fabric}, run, needing_workloads(own), true};
    for (const WorkloadRun& one : own) list.tests.push_back(one.test());
    append(suites, dealt_out(list, request));
  }
  return suites;
}

void add_upper_layers(Leg& leg) {
  leg.build.kernel.additions.fragments.insert("upper");
  leg.build.missing_layers = true;
}

Strings prepare_workload(const std::string& name, Leg& leg) {
  const Workload workload = find_workload(all_workloads(), name);
  if (leg.fabric.empty()) leg.fabric = workload.fabrics[0];
  if (!contains(workload.fabrics, leg.fabric)) {
    throw Error("the workload {} runs on {}, and not on {}", name, join(workload.fabrics, " and "),
                leg.fabric);
  }
  // Every kernel of the lab has these.
  Strings usual = install::names_in("tools/modules/modules");
  usual.emplace_back("ib_ipoib");
  if (std::ranges::any_of(workload.modules,
                          [&](const Strings& module) { return !contains(usual, module[0]); }))
    add_upper_layers(leg);
  add_packages(workload, leg);
  return {helper_of(leg, kWorkloadHelper), name};
}

}  // namespace rdmalab
