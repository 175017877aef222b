// SPDX-License-Identifier: GPL-2.0
// What an administrator does with iproute2's rdma.

#include <net/if.h>

#include "lib/devices.h"
#include "workloads/broadcast.h"
#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

void require_in(const std::string& command, const std::string& part) {
  const std::string said = run(command);
  require(contains(said, part), fmt::format("\"{}\" shows {}; it shows:\n{}", command, part, said));
}

// Only a port with statistics takes the automatic mode, and siw has none.
void set_counter_mode(const std::string& port) {
  const std::string set = "rdma statistic qp set link " + port + " auto ",
                    show = "rdma statistic qp mode link " + port;
  if (fabric() == "roce") {
    run(set + "type on");
    require_in(show, "auto type on");
    run(set + "off");
  } else {
    require(contains(capture({words(set + "type on"), {{"LC_ALL", "C"}}}).err, "not supported"),
            "a port without statistics refuses to count QPs");
  }
  require_in(show, "auto off");
}

// The kernel has one handler for a list, and another for an object that is asked for by number.
void ask_by_number(const SoftDevice& device, CmId& end) {
  require_in(fmt::format("rdma resource show qp link {}/1 lqpn {}", device.name, end.qp()->qp_num),
             "type RC");
  const Strings cq = words(run("rdma resource show cq dev " + device.name));
  require(cq.at(2) == "cqn", "a CQ has a number");
  require_in(fmt::format("rdma resource show cq dev {} cqn {}", device.name, cq.at(3)), "cqe");
}

void look_at_a_connection(const SoftDevice& device) {
  std::unique_ptr<Listener> server;
  keep_trying([&] { server = std::make_unique<Listener>(device.address); });
  Pair pair(std::move(server));
  pair.exchange();
  require_in("rdma -d resource show qp link " + device.name + "/1", "type RC");
  require_in("rdma resource show cm_id", "state LISTEN");
  for (const char* kind : {"cq", "mr", "pd"})
    require_in(fmt::format("rdma resource show {} dev {}", kind, device.name), "comm workload");
  require_in("rdma resource show", device.name + ": pd");
  ask_by_number(device, pair.near);
  if (fabric() == "roce") {
    require_in(fmt::format("rdma statistic show link {}/1", device.name), "sent_pkts");
    const auto sent =
        fmt::format("/sys/class/infiniband/{}/ports/1/hw_counters/sent_pkts", device.name);
    await("the port to count its packets", [&] { return read_number(sent) > 0; });
  }
  set_counter_mode(device.name + "/1");
  pair.disconnect();
}

// The stock core uses a namespace that is freed, if the mode changes while that dies. A veth goes
// after the core has left its peer's namespace.
void look_from_another_namespace(const std::string& name) {
  const std::string shown =
      output_of({{"unshare", "--net", "sh", "-ec",
                  fmt::format("ip link add type veth peer name sentinel netns {}; rdma dev show",
                              getpid())}});
  require(contains(shown, name), "a shared device shows in another namespace");
  await_link_change("that namespace to end", [] { return if_nametoindex("sentinel") == 0; });
}

WORKLOAD(netlink) {
  const std::string driver = fabric() == "roce" ? "rxe" : "siw";
  const SoftDevice device(driver, 50);
  require_in("rdma link show " + device.name + "/1", "netdev " + device.link);
  require(
      capture({words(fmt::format("rdma link add twice type {} netdev {}", driver, device.link))})
              .status != 0,
      "an interface cannot have two devices");
  in_child([&] { return look_at_a_connection(device), std::string(); });

  run(fmt::format("rdma dev set {} name renamed", device.name));
  Setup setup;
  setup.at_end([&] { run("rdma dev set renamed name " + device.name); });
  require(capture({words("rdma dev set renamed name " + device_name())}).status != 0,
          "a name that is taken is refused");
  const std::string mode = contains(run("rdma system show"), "shared") ? "shared" : "exclusive";
  if (mode == "shared") look_from_another_namespace("renamed");
  setup.at_end([=] { keep_trying([&] { run("rdma system set netns " + mode); }); });
  {
    // Neither driver lets its devices move.
    const Namespace other;
    const SimDevice movable("switchdev", "movable");
    other.take(movable.name()).check("cannot move a device");
    require(!fs::exists("/sys/class/infiniband/movable"), "a device leaves its namespace");
    other.give_back(movable.name()).check("cannot move a device back");
  }
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
