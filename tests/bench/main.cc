// SPDX-License-Identifier: GPL-2.0
// Runs one round of a benchmark in a guest. Without an argument it lists them.

#include "bench/benchmarks.h"

int main(int argc, char** argv) {
  using namespace rdmalab::bench;
  try {
    const std::map<std::string, void (*)()> benchmarks = {{"registration", registration}};
    if (argc > 1) {
      benchmarks.at(argv[1])();
    } else {
      for (const auto& [name, run] : benchmarks) fmt::print("{}\n", name);
    }
    return 0;
  } catch (const std::exception& error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
