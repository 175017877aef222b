// SPDX-License-Identifier: GPL-2.0
// Runs one round of a benchmark in a guest. Without an argument it lists them: the name, the
// fabric, and whether its guest's clock must count "instructions" or "time".

#include "bench/benchmarks.h"

namespace {

struct Benchmark {
  const char* name;
  void (*run)();
  const char* guest = "roce time";
};

}  // namespace

int main(int argc, char** argv) {
  using namespace rdmalab::bench;
  const std::vector<Benchmark> benchmarks = {{"instructions", instructions, "roce instructions"},
                                             {"connections", connections},
                                             {"perftest", perftest},
                                             {"fabrics", fabrics, "ib time"},
                                             {"registration", registration},
                                             {"dumps", dumps}};
  try {
    for (const Benchmark& benchmark : benchmarks) {
      if (argc == 1) fmt::print("{} {}\n", benchmark.name, benchmark.guest);
      if (argc > 1 && std::string(argv[1]) == benchmark.name) benchmark.run();
    }
    return 0;
  } catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
