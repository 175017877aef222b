// SPDX-License-Identifier: GPL-2.0
#include "suite/bench.h"

#include <sys/resource.h>

#include "base/json.h"
#include "suite/backport_bench.h"
#include "suite/outside.h"
#include "suite/program.h"
#include "suite/subnet_bench.h"
#include "suite/workload_bench.h"

namespace rdmalab {
namespace {

// 100,000 MRs need more than the usual.
constexpr uint64_t kBenchMemoryMib = 2048;

double plain_boot(Session& session) {
  Leg plain = session.leg;
  plain.machine.plain = plain.cold = true;
  return seconds_for([&] {
    session.lab.start(plain, session.set, session.timeout)[0]->output_of({"rdma", "link"},
                                                                         session.timeout);
  });
}

// A warm "rdmalab run" on each fabric, against a boot in plain QEMU.
void measure_boots(Session& session) {
  const double boot = plain_boot(session);
  session.measured("boot in plain QEMU", "s", boot);
  std::map<std::string, double> warm_runs;
  for (const std::string& fabric : fabric_names()) {
    if (!find_fabric(fabric).obstacle(session.set).empty()) continue;
    const Command run = tool_on(session, "run", {"--fabric", fabric, "--", "rdma", "link"});
    output_of(run);
    const double warm = seconds_for([&] { output_of(run); });
    session.measured("warm run on " + fabric, "s", warm);
    session.measured("plain boot over warm run on " + fabric, "times", boot / warm);
    warm_runs[fabric] = warm;
  }
  if (warm_runs.contains(kMlx5.name))
    session.measured("warm run on mlx5 over ib", "times",
                     warm_runs[kMlx5.name] / warm_runs[kInfiniband.name]);
}

// The processor time that a longer sleep in a guest adds to the tool and its children.
void measure_idling(Session& session) {
  constexpr unsigned kIdleSeconds = 20;
  const auto spent = [] {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
  };
  for (const Fabric* fabric : {&kInfiniband, &kMlx5}) {
    if (!fabric->obstacle(session.set).empty()) continue;
    const auto cost_of = [&](unsigned seconds) {
      const double before = spent();
      output_of(tool_on(session, "run",
                        {"--fabric", fabric->name, "--", "sleep", std::to_string(seconds)}));
      return spent() - before;
    };
    cost_of(0);
    const double start = cost_of(0);
    session.measured("idle guest on " + fabric->name, "cores",
                     (cost_of(kIdleSeconds) - start) / kIdleSeconds);
  }
}

// A new edit of one rxe file each time: from there to a verdict, and to a proof.
void measure_proofs(Session& session) {
  const ScratchFolder scratch;
  const auto time = [&](const std::string& command) {
    const fs::path patch = scratch.path() / "edit.diff";
    const std::string edit = fmt::format("#include <linux/module.h>\nMODULE_INFO(edit, \"{}\");",
                                         Clock::now().time_since_epoch().count());
    write_file(patch, appending_diff(session, "drivers/infiniband/sw/rxe/rxe_cq.c", edit));
    return seconds_for([&] {
      output_of(tool_on(session, command,
                        {"--patch", patch, "--", "sh", "-c", "modinfo rdma_rxe | grep -q ^edit:"}));
    });
  };
  time("prove");
  const double verdict = time("run");
  const double proof = time("prove");
  session.measured("edit to verdict", "s", verdict);
  session.measured("edit to verdict over plain boot", "times", verdict / plain_boot(session));
  session.measured("edit to proof", "s", proof);
  session.measured("proof over verdict", "times", proof / verdict);
}

}  // namespace

Suites bench_suites(const std::string& filter, const fs::path& blktests) {
  Suites suites = {
      on_patched({"", {"boot"}, measure_boots}), on_patched({"", {"idle"}, measure_idling}),
      on_patched({"", {"proof"}, measure_proofs}), kRdmaCore.benchmark({}), backport_benchmark()};
  append(suites, subnet_benchmarks());
  append(suites, workload_benchmarks());
  if (!blktests.empty()) suites.push_back(kBlktests.benchmark(blktests));
  for (const std::string& line : lines(output_of({{install::helper("bench")}}))) {
    const Json listed = Json::parse(line);
    const std::string name = listed.at("name");
    suites.push_back(program_suite(listed.at("fabric"), {"bench", name}));
    suites.back().names = {name};
    suites.back().adapt = [counts = listed.value("counts_instructions", false)](Leg& leg) {
      needing_helper("bench")(leg);
      leg.machine.memory_mib = kBenchMemoryMib;
      if (counts) leg.machine.accelerator = Accelerator::kCounting;
      leg.cold = counts;
    };
  }
  Strings names;
  for (const Suite& suite : suites) append(names, suite.names);
  std::erase_if(suites, [&](const Suite& one) { return !matches_filter(filter, one.names[0]); });
  if (suites.empty())
    throw Error("no benchmark matches \"{}\"; there are {}", filter, join(names, ", "));
  return suites;
}

}  // namespace rdmalab
