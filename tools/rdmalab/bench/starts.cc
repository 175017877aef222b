// SPDX-License-Identifier: GPL-2.0
#include "bench/starts.h"

#include "util/error.h"
#include "util/install.h"

namespace rdmalab {
namespace {

template <typename Work>
double seconds_for(Work work) {
  const auto start = Clock::now();
  work();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace

void measure_boots(Lab& lab, const Setup& setup, Measures& measures) {
  Setup plain = setup;
  plain.guest.plain = true;
  const double boot = seconds_for([&] {
    lab.start(plain)->output_of({"rdma", "link"}, lab.timeout());
  });
  measures.add("boot in plain QEMU", "s", false, boot);

  for (const std::string& fabric : fabric_names()) {
    if (!lacks_fabric(setup.set, fabric).empty()) continue;
    const Command run{{install::executable(), "run", "-k", setup.set.kernel.name, "--fabric",
                       fabric, "--", "rdma", "link"}};
    output_of(run);
    const double warm = seconds_for([&] { output_of(run); });
    measures.add("warm run on " + fabric, "s", false, warm);
    measures.add("plain boot over warm run on " + fabric, "times", false, boot / warm);
  }
}

void measure_subnets(Lab& lab, const Setup& setup, Measures& measures) {
  for (const auto& [adapters, switches] : {std::pair(2U, 1U), {10U, 1U}, {100U, 10U}}) {
    Setup cold = setup;
    cold.guest.fabric = kInfiniband;
    cold.guest.subnet.topology = star_topology(adapters, switches);
    cold.guest.cold = true;
    std::unique_ptr<Guest> guest;
    const double time = seconds_for([&] { guest = lab.start(cold); });
    // The first line of /proc/meminfo is the total in KiB, and the second what is free.
    const Strings memory = words(guest->output_of({"cat", "/proc/meminfo"}, lab.timeout()));
    measures.add(fmt::format("boot to {} active adapters", adapters), "s", false, time);
    measures.add(fmt::format("memory with {} adapters", adapters), "MiB", false,
                 (std::stod(memory.at(1)) - std::stod(memory.at(4))) / 1024);
  }
}

}  // namespace rdmalab
