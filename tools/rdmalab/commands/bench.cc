// SPDX-License-Identifier: GPL-2.0
#include "bench/starts.h"
#include "commands/commands.h"
#include "testing/parse.h"
#include "util/error.h"
#include "util/install.h"

namespace rdmalab::commands {
namespace {

// 100,000 MRs need more than the usual.
constexpr uint64_t kMemoryMib = 2048;

struct Benchmark {
  std::string name;
  std::string fabric;
  bool counts_instructions = false;
  void (*on_host)(Lab&, const Setup&, Measures&) = nullptr;
};

std::vector<Benchmark> choose(const std::string& filter) {
  std::vector<Benchmark> benchmarks = {{"boot", "roce", false, measure_boots},
                                       {"subnet", kInfiniband, false, measure_subnets}};
  for (const std::string& line : lines(output_of({{install::helper("bench")}}))) {
    const Strings word = words(line);
    benchmarks.push_back({word.at(0), word.at(1), word.at(2) == "instructions"});
  }
  Strings names;
  for (const Benchmark& benchmark : benchmarks) names.push_back(benchmark.name);
  std::erase_if(benchmarks,
                [&](const Benchmark& one) { return !matches_filter(filter, one.name); });
  if (benchmarks.empty())
    throw Error("no benchmark matches \"{}\"; there are {}", filter, join(names, ", "));
  return benchmarks;
}

// The program prints a line for each sample: name, unit and value, between tabs.
void measure_in_guests(Lab& lab, const Options& options, const Benchmark& benchmark,
                       Measures& measures) {
  const auto start = [&](bool stock) {
    Setup setup = lab.prepare(options.kernel(), stock);
    setup.guest.fabric = benchmark.fabric;
    setup.guest.memory_mib = kMemoryMib;
    setup.guest.count_instructions = benchmark.counts_instructions;
    return lab.start(setup);
  };
  const std::array guests = {start(true), start(false)};
  // In turns, so that a change in the host's load falls on both.
  for (size_t turn = 0; turn < size_t{2} * options.rounds; ++turn) {
    for (const std::string& line : lines(guests.at(turn % 2)->output_of(
             {install::helper("bench"), benchmark.name}, lab.timeout()))) {
      if (const Strings field = split(line, '\t'); field.size() == 3)
        measures.add(field[0], field[1], turn % 2 == 0, std::stod(field[2]));
    }
  }
}

}  // namespace

int bench(const Options& options) {
  const std::vector<Benchmark> benchmarks = choose(options.filter);
  Lab lab(options);
  const Setup patched = lab.prepare(options.kernel(), false);
  Measures measures;
  for (const Benchmark& benchmark : benchmarks) {
    if (const std::string reason = lacks_fabric(patched.set, benchmark.fabric); !reason.empty()) {
      progress(fmt::format("leaving out {}: {}", benchmark.name, reason));
      continue;
    }
    progress("measuring " + benchmark.name);
    if (benchmark.on_host == nullptr) measure_in_guests(lab, options, benchmark, measures);
    for (unsigned round = 0; benchmark.on_host != nullptr && round < options.rounds; ++round)
      benchmark.on_host(lab, patched, measures);
  }
  fmt::print("{}", measures.report(patched.set.kernel.release, options.rounds, options.json));
  return 0;
}

}  // namespace rdmalab::commands
