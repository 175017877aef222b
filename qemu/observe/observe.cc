// SPDX-License-Identifier: GPL-2.0
// Runs in a guest for "rdmalab verify", and prints what each feature does there: the feature, the
// device, what was seen and what the manual promises. It does not know which modules are loaded.

#include "lib/cm.h"
#include "lib/devices.h"
#include "lib/infiniband.h"
#include "lib/kernel_consumer.h"
#include "lib/mlx5.h"
#include "lib/raw.h"
#include "lib/results.h"
#include "lib/vlan.h"

namespace rdmalab::test {
namespace {

void report(const char* feature, const std::string& device, const char* wanted,
            const std::function<std::string()>& look) {
  std::string seen;
  try {
    seen = look();
  } catch (const std::exception& error) {
    seen = error.what();
  }
  report_observation(feature, device, seen, wanted);
}

std::string declined_device(const std::string& device) {
  KernelClient client(device, Filter::kDeclines);
  client.enrol().check("ib_register_client");
  const lab_client_counts counts = client.counts();
  if (counts.added != 0) return "add() ran";
  return counts.asked != 0 ? "declined" : "never offered";
}

template <typename Device, typename... Arguments>
std::string cm_add(Arguments... arguments) {
  const Kprobe add("ib_cm:cm_add_one");
  const Device device(arguments...);
  return add.hits() > 0 ? "add() ran" : "skipped";
}

std::string service_level() {
  Listener server;
  CmId client;
  if (const Errno error = client.set_service_level(5); error.value != 0)
    return "option: " + error.name();
  const auto passive = connect(client, server);
  if (fabric() == "iwarp") return "asked 5, " + transfer(client, *passive, "data arrives");
  return fmt::format("asked 5, QPs have {} and {}", client.qp_sl(), passive->qp_sl());
}

std::string service_level_in_kernel(Listener& server) {
  KernelCmId client;
  if (const Errno error = client.set_service_level(5); error.value != 0)
    return error.value == EOPNOTSUPP ? "no such function" : error.name();
  client.resolve(server.where());
  client.connect().check("rdma_connect");
  const auto passive = server.next_request();
  passive->accept();
  client.expect(RDMA_CM_EVENT_ESTABLISHED);
  return fmt::format("asked 5, QPs have {} and {}", client.qp_sl(), passive->qp_sl());
}

std::string service_level_in_frames() {
  DeadEndVlan vlan("0:3 5:5");
  Strings seen;
  for (const unsigned sl : {5U, 0U}) {
    CmId client;
    if (const Errno error = client.set_service_level(sl); error.value != 0)
      return "option: " + error.name();
    seen.push_back(std::to_string(vlan.priority_of(client)));
  }
  return fmt::format("SL 5 is priority {}, SL 0 {}", seen[0],
                     seen[1] == "3" ? "as stock" : "is " + seen[1]);
}

std::string raw_dumps() {
  Connection link;
  const uint32_t qpn = link.active.qp()->qp_num;
  if (const Errno error{nldev::objects(nldev::device(device_name()), nldev::kQp, true, qpn).error};
      error.value != 0) {
    return "netlink: " + error.name();
  }
  const auto qp = raw_record<rdma_raw_qp>(nldev::kQp, qpn);
  const auto cq = raw_record<rdma_raw_cq>(nldev::kCq, qp.send_cqn);
  const auto mr = raw_record<rdma_raw_mr>(nldev::kMr, id_of(link.active.resources().mr()));
  const bool agree = qp.state == IBV_QPS_RTS && mr.rkey == link.active.resources().mr()->rkey &&
                     cq.queue.capacity == static_cast<uint32_t>(link.active.resources().cq()->cqe);
  return agree ? "QP, CQ, MR match verbs" : "records differ from verbs";
}

std::string rejected(Listener& server) {
  KernelCmId client;
  client.resolve(server.where());
  client.connect().check("rdma_connect");
  const auto request = server.next_request();
  request->reject("busy").check("rdma_reject");
  const std::optional<std::string> data = reject_data(client.expect(RDMA_CM_EVENT_REJECTED));
  return data ? fmt::format("\"{}\", {} bytes", data->substr(0, data->find('\0')), data->size())
              : "NULL";
}

std::string service_level_through_sa() {
  const auto server = far_listener();
  CmId client;
  if (const Errno error = client.set_service_level(5); error.value != 0)
    return "option: " + error.name();
  client.resolve_address(server->where());
  client.resolve_route();
  const PathQuery query;
  const auto passive = establish(client, *server);
  cross(client, *passive, 5);
  return fmt::format("SA asked {}, QPs have {} and {}",
                     query.sl ? std::to_string(*query.sl) : "none", client.qp_sl(),
                     passive->qp_sl());
}

void observe_infiniband() {
  constexpr const char* kDevice = "InfiniBand";
  report("1 client filter", kDevice, "declined", [] { return declined_device(device_name()); });
  report("2 IB CM skip", kDevice, "served", [] {
    return (std::stoll(port_attribute(device_name(), "cap_mask"), nullptr, 0) & IBV_PORT_CM_SUP) !=
                   0
               ? "served"
               : "skipped";
  });
  report("3 service level", kDevice, "SA asked 5, QPs have 5 and 5", service_level_through_sa);
  report("3 service level", "InfiniBand, kernel", "asked 5, QPs have 5 and 5",
         [] { return service_level_in_kernel(*far_listener()); });
  report("4 raw dumps", kDevice, "QP, CQ, MR match verbs", raw_dumps);
  report("5 reject data", kDevice, "\"busy\", 148 bytes", [] { return rejected(*far_listener()); });
}

// A switchdev port is like this one: Ethernet, without RoCE.
void observe_mlx5() {
  constexpr const char* kDevice = "mlx5, no RoCE";
  report("2 IB CM skip", kDevice, "skipped", [] {
    const Kprobe add("ib_cm:cm_add_one");
    const EthernetAdapter adapter;
    return !EthernetAdapter::is_registered() ? "no device"
           : add.hits() > 0                  ? "add() ran"
                                             : "skipped";
  });
  report("1 client filter", kDevice, "declined", [] {
    const EthernetAdapter adapter;
    return declined_device(EthernetAdapter::kName);
  });
  report("3 service level", "mlx5", "SA asked 5, QPs have 5 and 5", service_level_through_sa);
}

void observe() {
  if (fabric() == "mlx5") return observe_mlx5();
  if (is_infiniband()) return observe_infiniband();
  constexpr const char* kCmSkip = "2 IB CM skip";
  const bool iwarp = fabric() == "iwarp";
  const std::string driver = iwarp ? "siw" : "rxe";

  report("1 client filter", driver, "declined", [] { return declined_device(device_name()); });
  report("3 service level", driver, iwarp ? "asked 5, data arrives" : "asked 5, QPs have 5 and 5",
         service_level);
  if (!iwarp) {
    report("3 service level", "rxe, kernel", "asked 5, QPs have 5 and 5",
           [] { return service_level_in_kernel(*std::make_unique<Listener>()); });
    report("3 service level", "rxe, VLAN frames", "SL 5 is priority 5, SL 0 as stock",
           service_level_in_frames);
  }
  report("4 raw dumps", driver, "QP, CQ, MR match verbs", raw_dumps);
  report("5 reject data", driver, iwarp ? "\"busy\", 4 bytes" : "\"busy\", 148 bytes",
         [] { return rejected(*std::make_unique<Listener>()); });
  report(kCmSkip, driver, iwarp ? "skipped" : "add() ran",
         [&] { return cm_add<SoftDevice>(driver, 71U); });
  if (!iwarp) return;

  report(kCmSkip, "switchdev", "skipped",
         [] { return cm_add<SimDevice>(fmt::format("switchdev:{}", most_ports())); });
  report(kCmSkip, "Ethernet, no RoCE", "skipped", [] { return cm_add<SimDevice>("eth"); });
  report(kCmSkip, "RoCE on port 8 of 8", "add() ran",
         [] { return cm_add<SimDevice>("switchdev:7,roce"); });
}

}  // namespace
}  // namespace rdmalab::test

int main() {
  return rdmalab::test::guarded(rdmalab::test::observe);
}
