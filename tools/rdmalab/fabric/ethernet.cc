// SPDX-License-Identifier: GPL-2.0
// rxe and siw, on a dummy interface or on the link to a second guest.

#include "fabric/fabric.h"

namespace rdmalab {
namespace {

FabricPlan plan_ethernet(const Machine& machine, const std::string& driver) {
  const bool paired = machine.link.has_value();
  const unsigned rank = machine.link ? machine.link->rank : 0;
  FabricPlan plan{
      {}, address_variables(rank, "RDMALAB_ADDR", "RDMALAB_ADDR6"), [=](Channel& guest) {
        if (paired) guest.call({protocol::RenameLink{"eth0", "lab0"}});
        guest.call({protocol::AddLink{"lab0", paired ? "" : "dummy", "", addresses_of(rank)}});
        guest.call({protocol::AddDevice{driver + "0", driver, "lab0"}});
      }};
  plan.variables.push_back(fmt::format("RDMALAB_DEV={}0", driver));
  if (paired) {
    plan.key = fmt::format("RDMALAB_RANK={}", rank);
    plan.modules.emplace_back("virtio_net");
    plan.variables.push_back(plan.key);
    append(plan.variables, address_variables(1 - rank, "RDMALAB_PEER_ADDR", "RDMALAB_PEER_ADDR6"));
  }
  return plan;
}

}  // namespace

const Fabric kRoce = {"roce",
                      {"crc32_generic", "rdma_rxe"},
                      [](Cache&, const Architecture&, const Machine& machine, const Subnet&) {
                        return plan_ethernet(machine, "rxe");
                      }};

const Fabric kIwarp = {
    "iwarp", {"siw"}, [](Cache&, const Architecture&, const Machine& machine, const Subnet&) {
      return plan_ethernet(machine, "siw");
    }};

}  // namespace rdmalab
