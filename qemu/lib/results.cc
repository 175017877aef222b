// SPDX-License-Identifier: GPL-2.0
#include "lib/results.h"

#include <fmt/core.h>

#include "base/json.h"

namespace rdmalab::test {

void report_observation(const std::string& name, const std::string& device, const std::string& seen,
                        const std::string& wanted) {
  fmt::print(
      "{}\n",
      json_text({{"name", name}, {"device", device}, {"seen", seen}, {"wanted", wanted}}, true));
}

void report_sample(const std::string& name, const std::string& unit, double value) {
  fmt::print("{}\n", json_text({{"name", name}, {"unit", unit}, {"value", value}}, true));
}

void report_benchmark(const std::string& name, const std::string& fabric,
                      bool counts_instructions) {
  fmt::print(
      "{}\n",
      json_text({{"name", name}, {"fabric", fabric}, {"counts_instructions", counts_instructions}},
                true));
}

}  // namespace rdmalab::test
