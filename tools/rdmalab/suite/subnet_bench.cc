// SPDX-License-Identifier: GPL-2.0
#include "suite/subnet_bench.h"

#include "fabric/opensm.h"
#include "kernel/apt.h"

namespace rdmalab {
namespace {

constexpr unsigned kTreeAdapters = 2000;
constexpr uint64_t kTreeMemoryMib = 2048;

// In KiB, by names such as "MemFree:".
std::map<std::string, double> memory_of(Session& session, Guest& guest) {
  std::map<std::string, double> amounts;
  for (const std::string& line : lines(guest.output_of({"cat", "/proc/meminfo"}, session.timeout)))
    amounts[words(line).at(0)] = std::stod(words(line).at(1));
  return amounts;
}

// Time and memory until OpenSM has brought up fabrics of several sizes.
void measure_subnets(Session& session) {
  for (const auto& [adapters, switches] : {std::pair(2U, 1U), {10U, 1U}, {100U, 10U}}) {
    Leg cold = session.leg;
    cold.subnet.topology = star_topology(adapters, switches);
    cold.cold = true;
    Guests guests;
    session.measured(fmt::format("boot to {} active adapters", adapters), "s", seconds_for([&] {
                       guests = session.lab.start(cold, session.set, session.timeout);
                     }));
    const auto memory = memory_of(session, *guests[0]);
    session.measured(fmt::format("memory with {} adapters", adapters), "MiB",
                     (memory.at("MemTotal:") - memory.at("MemFree:")) / 1024);
  }
}

// Each simulator reads the same fat tree, and one sweep of OpenSM brings that up.
void measure_beside_ibsim(Session& session) {
  Cache& cache = session.lab.cache();
  const std::string tree = fat_tree_file(kTreeAdapters);
  const Topology topology = parse_topology("the fat tree", tree, {"H00000"});
  const auto guest = std::move(session.lab.start(session.leg, session.set, session.timeout)[0]);
  const auto shell = [&](const std::string& script, Strings arguments = {}) {
    arguments.insert(arguments.begin(), {"sh", "-ec", script, "sh"});
    return guest->output_of(arguments, session.timeout);
  };
  const auto write = [&](const FabricCommands& files) {
    status_of(guest->watch(session.timeout, [&] {
      for (const auto& [file, text] : files) guest->channel().write(file, text);
      return 0;
    }));
  };
  const std::string sweep =
      R"(cd $(mktemp -d); OSM_CACHE_DIR=$PWD LD_PRELOAD=${1-} opensm -o -F /dev/null -e -f /tmp/log
         grep -q "SUBNET UP" /tmp/log)";
  write({{"/tmp/tree", tree}});
  shell(R"(while pkill -KILL -x opensm; do sleep 0.2; done; rmmod rdmasim_ib; modprobe rdmasim_ib
           opensm --version; ibsim --version || :)");

  const auto kernel_kib = [&] {
    const auto memory = memory_of(session, *guest);
    return memory.at("SUnreclaim:") + memory.at("VmallocUsed:");
  };
  const double without_nodes = kernel_kib();
  const double ours = seconds_for([&] {
    write(commands_to_build(topology));
    shell(sweep);
  });
  if (std::stoul(shell("cat $1", {kFabricControl / "active-ports"})) != 2 * topology.links.size())
    throw Error("OpenSM has not brought up all of the fat tree");
  const double with_nodes = kernel_kib();
  shell("rmmod rdmasim_ib");

  const std::string shim =
      trim(shell("find \"$1\" -name libumad2sim.so",
                 {unpacked_package(cache, session.leg.arch(), "libumad2sim0")}));
  const double theirs = seconds_for([&] {
    shell(R"(cd /tmp; ibsim -s -n -N 3000 -S 300 -P 20000 tree >ibsim.log 2>&1 </dev/null &
             until grep -q @sim:ctl /proc/net/unix; do kill -0 $!; sleep 0.1; done)");
    shell(sweep, {shim});
  });
  session.measured(fmt::format("fat tree of {} adapters up", kTreeAdapters), "s", ours);
  session.measured("the same up in ibsim", "s", theirs);
  session.measured("ibsim's time over ours", "times", theirs / ours);
  session.measured("memory for each node of the fat tree", "KiB",
                   (with_nodes - without_nodes) / static_cast<double>(topology.nodes.size()));
}

// A script of examples/lanes, with the options that its head names. It prints "NAME: VALUE UNIT".
Suite example_benchmark(const std::string& name) {
  const fs::path script = install::data("examples/lanes/" + name + ".sh");
  const auto run = [=](Session& session) {
    const auto guest = std::move(session.lab.start(session.leg, session.set, session.timeout)[0]);
    for (const std::string& line : lines(guest->output_of({script}, session.timeout))) {
      const Strings measure = words(line.substr(line.rfind(':') + 1));
      session.measured(line.substr(0, line.rfind(':')), measure.at(1).c_str(),
                       std::stod(measure.at(0)));
    }
  };
  const auto adapt = [=](Leg& leg) {
    const std::string usage = text_between(read_file(script), "rdmalab run", "\n");
    const auto value = [&](const std::string& option) {
      return text_between(usage, option + " ", " ");
    };
    const auto file = [&](const std::string& option) {
      return value(option).empty() ? fs::path() : script.parent_path() / value(option);
    };
    leg.subnet = read_subnet({.topology = file("--topology"),
                              .opensm_config = file("--opensm-config"),
                              .link_rate = value("--link-rate")});
    leg.visible.push_back(install::data("examples"));
  };
  return {kInfiniband.name, {"lanes." + name}, run, adapt};
}

}  // namespace

Suites subnet_benchmarks() {
  Suites suites = {{kInfiniband.name, {"subnet"}, measure_subnets},
                   {kInfiniband.name, {"ibsim"}, measure_beside_ibsim, [](Leg& leg) {
                      leg.machine.memory_mib = kTreeMemoryMib;
                      leg.unpacked.emplace_back("ibsim-utils");
                    }}};
  for (const char* name : {"weights", "latency", "victim", "ring"})
    suites.push_back(example_benchmark(name));
  std::ranges::transform(suites, suites.begin(), on_patched);
  return suites;
}

}  // namespace rdmalab
