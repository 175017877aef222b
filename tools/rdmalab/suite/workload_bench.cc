// SPDX-License-Identifier: GPL-2.0
#include "suite/workload_bench.h"

#include "base/json.h"
#include "suite/workloads.h"

namespace rdmalab {
namespace {

constexpr const char* kRxeFolder = "drivers/infiniband/sw/rxe/";
// Every packet passes these.
constexpr const char* kBusyFiles = "rxe_comp.c rxe_mr.c rxe_recv.c rxe_req.c rxe_resp.c";
constexpr int kTimedRuns = 20;

// It judges a change that appends `text` to those files of rxe.
Leg leg_with_edit(const Session& session, const Strings& files, const std::string& text,
                  bool counted) {
  std::string diff;
  for (const std::string& name : files) diff += appending_diff(session, kRxeFolder + name, text);
  const ScratchFolder scratch;
  write_file(scratch.path() / "edit.diff", diff);
  Leg leg = session.leg;
  // Those of ours would move the ends of the files.
  leg.build.series = {.stock = true, .patches = read_patches({scratch.path() / "edit.diff"})};
  leg.poisoned = leg.teardown = true;
  if (counted) leg.build.count_changes();
  return leg;
}

double edit_to_verdict(Session& session, bool counted) {
  const auto stamp = Clock::now().time_since_epoch().count();
  Leg leg = leg_with_edit(session, {"rxe_cq.c"},
                          fmt::format("static const long edit __used = {};", stamp), counted);
  leg.once = true;
  return seconds_for([&] {
    const Guests guests =
        session.lab.start(leg, session.lab.module_set(leg.build), session.timeout);
    guests[0]->output_of({"rdma", "link"}, session.timeout);
    status_of(guests[0]->tear_down());
  });
}

double busy_workload(Session& session, bool counted, bool poisoned) {
  Leg leg = leg_with_edit(session, words(kBusyFiles), "/* edited */", counted);
  leg.poisoned = poisoned;
  const Strings command = prepare_workload("rc", leg);
  const Guests guests = session.lab.start(leg, session.lab.module_set(leg.build), session.timeout);
  guests[0]->output_of(command, session.timeout);
  return seconds_for([&] {
           for (int i = 0; i < kTimedRuns; ++i) guests[0]->output_of(command, session.timeout);
         }) /
         kTimedRuns;
}

void measure_coverage(Session& session) {
  const double bare = busy_workload(session, false, false);
  const double poisoned = busy_workload(session, false, true);
  const double counted = busy_workload(session, true, true);
  session.measured("the workload rc", "s", bare);
  session.measured("rc, poisoned and watched for leaks over bare", "times", poisoned / bare);
  session.measured("rc, with coverage over without", "times", counted / poisoned);
  // The first of these takes the counters out of the other files.
  edit_to_verdict(session, false);
  const double plain = edit_to_verdict(session, false);
  session.measured("edit to verdict, with coverage over without", "times",
                   edit_to_verdict(session, true) / plain);
}

void measure_workloads(Session& session) {
  const Json report =
      Json::parse(output_of(tool_on(session, "test", {"--suite", kWorkloads.name, "--json"})));
  for (const Json& test : report.at("tests")) {
    if (test.at("verdict") == "passed") session.measured(test.at("name"), "s", test.at("seconds"));
  }
}

// With an edit that has no code, the search finds nothing, and so spends all its time on trials.
void measure_search(Session& session) {
  const ScratchFolder scratch;
  const fs::path patch = scratch.path() / "edit.diff";
  write_file(patch, appending_diff(session, kRxeFolder + std::string("rxe_av.c"),
                                   "static const long edit __used = 1;"));
  const auto rate = [&](const char* seconds) {
    const Output output = capture(tool_on(session, "prove",
                                          {"--stock", "--patch", patch, "--search", seconds,
                                           "--filter", "Workload.uc/roce", "--json"}));
    if (output.status != kExitFailed)
      throw Error("the search failed:\n{}", indent(output.err, "  "));
    const Json search = Json::parse(output.out).at("kernels").at(0).at("search");
    double trials = 0;
    for (const double count : search.at("trials")) trials += count;
    return trials / search.at("seconds").get<double>();
  };
  // This makes the snapshots.
  rate("1");
  const double trials = rate("30");
  session.measured("trials of a search", "a second", trials);
  const Command alone = tool_on(session, "run", {"--stock", "--patch", patch, "--workload", "uc"});
  output_of(alone);
  session.measured("trials in the time of one run", "times",
                   trials * seconds_for([&] { output_of(alone); }));
}

}  // namespace

Suites workload_benchmarks() {
  return {on_patched({"", {"coverage"}, measure_coverage}),
          on_patched({"", {"workloads"}, measure_workloads}),
          on_patched({"", {"search"}, measure_search})};
}

}  // namespace rdmalab
