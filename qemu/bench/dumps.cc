// SPDX-License-Identifier: GPL-2.0
// How the time of a dump grows with the count of objects.

#include "bench/benchmarks.h"
#include "lib/verbs.h"
#include "live/nldev.h"

namespace rdmalab::bench {
namespace {

using namespace test;

// The replies are not parsed, so this is the kernel's time. Short dumps are repeated.
double milliseconds_to_dump(unsigned command, size_t objects) {
  const nldev::Device device = nldev::device(device_name());
  const size_t repeats = std::clamp<size_t>(100'000 / objects, 1, 10);
  return milliseconds_for([&] {
           for (size_t i = 0; i < repeats; ++i)
             nldev::request(command, NLM_F_DUMP, device).send(NETLINK_RDMA, "dump");
         }) /
         static_cast<double>(repeats);
}

}  // namespace

void dumps() {
  const auto context = open_device();
  Resources resources(context.get());
  std::vector<Verb<ibv_mr>> regions;
  std::map<std::string, double> before;
  for (const size_t count : {1000U, 10'000U, 100'000U}) {
    while (regions.size() < count) regions.push_back(resources.new_mr());
    for (const std::string form : {"ordinary", "raw"}) {
      if (form == "raw" && is_stock()) continue;
      const double time =
          milliseconds_to_dump(form == "raw" ? nldev::kMr.raw_command : nldev::kMr.command, count);
      test::report_sample(fmt::format("{} dump of {} MRs", form, count), "ms", time);
      if (count == 100'000)
        test::report_sample(form + " dump, 100000 over 10000", "times", time / before[form]);
      before[form] = time;
    }
  }
}

}  // namespace rdmalab::bench
