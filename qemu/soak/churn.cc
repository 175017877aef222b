// SPDX-License-Identifier: GPL-2.0
// Operations on devices, clients and modules.

#include <fcntl.h>
#include <sys/syscall.h>

#include "lib/devices.h"
#include "lib/kernel_consumer.h"
#include "lib/raw.h"
#include "soak/operations.h"

namespace rdmalab::soak {

using namespace test;

void dump(Turn& turn) {
  for (const nldev::Device& device : nldev::devices()) {
    for (const auto& [kind, number] : {std::pair(&nldev::kQp, RDMA_RAW_KIND_QP),
                                       {&nldev::kCq, RDMA_RAW_KIND_CQ},
                                       {&nldev::kMr, RDMA_RAW_KIND_MR}}) {
      // mlx5's records are not ours.
      const bool raw = turn.below(4) != 0 && !device.name.starts_with("mlx5");
      const nldev::Reply reply = nldev::objects(device, *kind, raw);
      // Any other device may have gone.
      if (device.name == device_name()) Errno{reply.error}.check("dump");
      const std::multiset<uint64_t> ids = ids_in(reply, *kind);
      require(device.name != device_name() || std::ranges::adjacent_find(ids) == ids.end(),
              "a dump has an object twice");
      for (size_t i = 0; raw && i < reply.entries.size(); ++i) {
        const std::string& record = reply.entries[i].at(RDMA_NLDEV_ATTR_RES_RAW);
        rdma_raw_hdr header{};
        record.copy(reinterpret_cast<char*>(&header), sizeof(header));
        require(le32toh(header.magic) == RDMA_RAW_MAGIC && le32toh(header.length) <= record.size(),
                "a record is damaged");
        require(header.kind == number, "a record is of another kind");
      }
    }
  }
}

void churn_device(Turn& turn) {
  const Strings specs = {"switchdev:9", "eth", "iwarp", "roce", "ib", "eth,roce", "ib,no-kverbs"};
  const SimDevice device(specs.at(turn.below(specs.size())), fmt::format("soak{}", turn.worker));
  if (turn.below(2) == 0) device.set("port-down", 1);
  if (turn.below(2) == 0) dump(turn);
}

void churn_client(Turn& turn) {
  const bool accepts = turn.below(2) == 0;
  KernelClient client(device_name(), accepts ? Filter::kAccepts : Filter::kDeclines);
  client.enrol().check("ib_register_client");
  client.set_answer(turn.below(2) == 0);
  client.withdraw().check("ib_unregister_client");
  const lab_client_counts counts = client.counts();
  require(counts.added == (accepts ? 1U : 0U) && counts.removed == counts.added,
          "add() and remove() do not follow the filter");
}

void reload_modules(Turn& turn) {
  // A folder in configfs pins rdma_cm. siw does not: it needs iw_cm alone.
  rmdir(("/sys/kernel/config/rdma_cm/" + device_name()).c_str());
  Strings modules = {"lab_cm", "lab_client", "rdmasim", "rdma_ucm", "rdma_cm"};
  const std::string driver = fabric() == "roce" ? "rxe" : "siw";
  const bool with_driver = !is_infiniband() && turn.below(2) == 0;
  if (with_driver) {
    netlink::delete_rdma_link(nldev::device(device_name()).index)
        .send(NETLINK_RDMA, "cannot delete the device");
    modules.push_back(driver == "rxe" ? "rdma_rxe" : driver);
  }
  for (const std::string& module : modules) {
    require(eventually([&] { return syscall(SYS_delete_module, module.c_str(), O_NONBLOCK) == 0; }),
            module + " stays in use");
  }
  run("modprobe -a " + join(modules, " "));
  if (with_driver) netlink::new_rdma_link(device_name(), driver, "lab0");
  connect_and_send(turn);
}

}  // namespace rdmalab::soak
