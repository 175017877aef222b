// SPDX-License-Identifier: GPL-2.0
// What bench counts. Its times are not tested.

#include <nlohmann/json.hpp>

#include "host/tool.h"

namespace rdmalab {
namespace {

TEST(SlowBench, ARegisteredDeviceKeepsMemoryForEachPort) {
  const Output output = lab({"bench", "--filter", "registration", "--rounds", "1", "--json"});

  ASSERT_THAT(output, ExitsWith(0));
  const auto report = nlohmann::json::parse(output.out);
  for (const char* side : {"stock", "patched"}) {
    std::map<std::string, double> bytes;
    for (const auto& measure : report["measures"]) bytes[measure["name"]] = measure[side]["median"];
    // The device alone is larger than a page, and a port's data than 1 KiB.
    EXPECT_GT(bytes["switchdev:1 lasting"], 4096) << side;
    EXPECT_GT(bytes["switchdev:64 lasting"], bytes["switchdev:1 lasting"] + 63 * 1024) << side;
  }
}

}  // namespace
}  // namespace rdmalab
