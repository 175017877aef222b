// SPDX-License-Identifier: GPL-2.0
// Adapters and switches in the guest's kernel, under OpenSM.

#include "base/hash.h"
#include "base/install.h"
#include "base/kmod.h"
#include "fabric/opensm.h"
#include "rdmasim/mlx5/limits.h"

namespace rdmalab {
namespace {

// The second adapter's IPoIB interface lives there.
constexpr const char* kSecondNamespace = "lab2";
// A snapshot keeps what was said when it was made.
constexpr const char* kNotes = "/run/rdmalab/notes";
constexpr const char* kDiagsConfig = "/etc/infiniband-diags/ibdiag.conf";
// In seconds. A user's files may rightly keep an adapter out of IPoIB's group.
constexpr unsigned kLongestJoin = 20;

// IPoIB numbers its interfaces in the order of the adapters. Returns those that have no carrier.
Strings start_ipoib(Channel& guest, const Subnet& subnet) {
  Strings down;
  for (unsigned i = 0; i < 2 && i < subnet.topology.adapters().size(); ++i) {
    protocol::AddLink link{fmt::format("ib{}", i), "", i == 0 ? "" : kSecondNamespace,
                           addresses_of(i)};
    if (subnet.given) link.patience = down.empty() ? kLongestJoin : 2;
    if (std::get<protocol::Done>(guest.call({link}).body).value == 0) down.push_back(link.name);
  }
  return down;
}

void start_subnet(Channel& guest, const Subnet& subnet, const fs::path& opensm,
                  const ManagerFiles& files) {
  start_opensm(guest, opensm, files, subnet.topology.links.size());
  const Strings down = start_ipoib(guest, subnet);
  if (!subnet.given) return;
  std::string notes;
  for (const std::string& line : complaints_of_opensm(guest))
    notes += "OpenSM says: " + line + "\n";
  if (!down.empty()) {
    notes += fmt::format("IPoIB has no carrier on {}, so RDMA CM resolves no address there\n",
                         join(down, " and "));
  }
  guest.write(kNotes, notes);
}

// The names of the first two adapters start with `prefix`.
FabricPlan plan_subnet(Cache& cache, const Architecture& arch, const Subnet& subnet,
                       const std::string& prefix) {
  const fs::path opensm = opensm_program(cache, arch);
  const ManagerFiles files = manager_files(subnet);
  std::ranges::for_each(subnet.topology.notes, progress_once);
  std::ranges::for_each(files.notes, progress_once);
  // A user's configuration may name files of the host, which a snapshot has not seen.
  const bool late = !subnet.config_folder.empty();
  const FabricCommands commands = commands_to_build(subnet.topology);
  Hash key = Hash().add(late ? "later" : subnet.given ? "with notes" : "at once");
  for (const auto& [name, text] : files.texts) key.add(late ? "" : name + text);
  for (const auto& [file, text] : commands) key.add(file).add(text);

  FabricPlan plan{.modules = {},
                  .variables = address_variables(0, "RDMALAB_ADDR", "RDMALAB_ADDR6"),
                  .before_snapshot =
                      [=](Channel& guest) {
                        for (const auto& [file, text] : commands) guest.write(file, text);
                        if (!late) start_subnet(guest, subnet, opensm, files);
                      },
                  .key = key.hex(),
                  .programs = {opensm},
                  .visible = files.of_host};
  plan.after_mount = [=](Channel& guest) {
    if (late) start_subnet(guest, subnet, opensm, files);
    if (subnet.given) std::ranges::for_each(lines(guest.read(kNotes)), progress_once);
    if (subnet.link_rate != 0)
      guest.write(kFabricControl / "link-rate", std::to_string(subnet.link_rate));
    if (subnet.capture >= 0) guest.capture(kFabricControl / "capture", subnet.capture);
  };
  if (late) plan.visible.push_back(subnet.config_folder);
  plan.replaced[kDiagsConfig] = install::data("qemu/config/ibdiag.conf");
  append(plan.variables,
         {"RDMALAB_DEV=" + prefix + "0", "OSM_CACHE_DIR=" + kManagerFolder.string()});
  if (subnet.topology.adapters().size() > 1) {
    append(plan.variables,
           {"RDMALAB_DEV2=" + prefix + "1", fmt::format("RDMALAB_NETNS2={}", kSecondNamespace)});
    append(plan.variables, address_variables(1, "RDMALAB_ADDR2", "RDMALAB_ADDR2_6"));
  }
  return plan;
}

FabricPlan plan_infiniband(Cache& cache, const Architecture& arch, const Machine& /*machine*/,
                           const Subnet& subnet) {
  return plan_subnet(cache, arch, subnet, "hca");
}

FabricPlan plan_mlx5(Cache& cache, const Architecture& arch, const Machine& /*machine*/,
                     const Subnet& subnet) {
  FabricPlan plan = plan_subnet(cache, arch, subnet, "mlx5_");
  plan.replaced[kDiagsConfig] = install::data("qemu/config/ibdiag-mlx5.conf");
  plan.kernel_arguments = {
      fmt::format("memmap={:#x}${:#x}", SIM5_ADAPTERS * SIM5_BAR_SIZE, SIM5_FIRST_BAR)};
  // The DMA API's checker takes two regions in one page for a bug, and programs have those.
  plan.kernel_arguments.emplace_back("dma_debug_driver=none");
  return plan;
}

std::string obstacle_to_infiniband(const ModuleSet& set) {
  if (!set.kernel.has("INFINIBAND_IPOIB") && !fs::exists(set.shipped() / "ib_ipoib.ko"))
    return "the InfiniBand fabric needs CONFIG_INFINIBAND_IPOIB";
  if (fs::exists(set.lab_modules() / "rdmasim_ib.ko")) return {};
  return "the InfiniBand fabric needs an rxe as new as that of Linux 6.0";
}

std::string obstacle_to_mlx5(const ModuleSet& set) {
  if (!set.kernel.has("X86_64")) return "the mlx5 model runs only on x86-64";
  if (ModuleIndex(set.tree()).file_of("mlx5_ib").empty() || !set.kernel.has("PCI_MSI"))
    return "the mlx5 model needs CONFIG_MLX5_INFINIBAND=m and CONFIG_PCI_MSI";
  if (std::string lack = obstacle_to_infiniband(set); !lack.empty()) return lack;
  if (fs::exists(set.lab_modules() / "rdmasim_mlx5.ko")) return {};
  return "the mlx5 model does not build with this kernel's driver and exports";
}

}  // namespace

const Fabric kInfiniband = {
    "ib", {"ib_ipoib", "rdmasim_ib"}, plan_infiniband, obstacle_to_infiniband, true};
const Fabric kMlx5 = {
    "mlx5",
    {"ib_ipoib", "mlx5_ib", "rdmasim_mlx5"},
    plan_mlx5,
    obstacle_to_mlx5,
    true,
    {"drivers/net/ethernet/mellanox/mlx5/core/mlx5_core", "drivers/infiniband/hw/mlx5/mlx5_ib"}};

FabricCommands commands_to_build(const Topology& topology) {
  std::string nodes, inert, cables;
  for (const Topology::Node& node : topology.nodes) {
    (node.live || node.switch_ports > 0 ? nodes : inert) +=
        fmt::format("{} {:x} {:x} {:x} {}\n", node.switch_ports, node.guid, node.port_guid,
                    node.system_guid, node.description);
  }
  for (const auto& [one, other, kind] : topology.links)
    cables += fmt::format("{} {} {}\n", one, other, kind.name());
  return {{kFabricControl / "add-node", nodes},
          {kFabricControl / "add-inert", inert},
          {kFabricControl / "add-cable", cables}};
}

}  // namespace rdmalab
