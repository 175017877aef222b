// SPDX-License-Identifier: GPL-2.0
// Adapters and switches in the guest's kernel, under OpenSM.

#include "base/codec.h"
#include "base/hash.h"
#include "fabric/fabric.h"
#include "kernel/apt.h"

namespace rdmalab {
namespace {

constexpr size_t kLargestConfig = 1 << 20;
constexpr const char* kControl = "/sys/kernel/debug/rdmasim_ib/";
constexpr const char* kFolder = "/run/rdmalab";
constexpr const char* kConfig = "/run/rdmalab/opensm.conf";
// The second adapter's IPoIB interface lives there.
constexpr const char* kSecondNamespace = "lab2";

std::string read_config(const fs::path& file) {
  return file.empty() ? "" : as_plain_text(read_input(file, kLargestConfig)) + "\n";
}

// Empty if the host has none that guests can run.
fs::path hosts_opensm() {
  return architecture().is_foreign() ? fs::path() : find_program("opensm");
}

// Later lines win. Users' files often come from "opensm -c", and name their own machine's port and
// folders, so those are settled last.
std::string config_for(const Subnet& subnet) {
  const std::string policy = fmt::format("qos_policy_file {}/qos-policy.conf\n", kFolder);
  return fmt::format("partition_config_file {}/partitions.conf\n", kFolder) + policy +
         subnet.opensm_config + (subnet.qos_policy.empty() ? "" : policy) +
         fmt::format(
             "guid {1:#018x}\nlog_file {0}/opensm.log\ndump_files_dir {0}\n"
             "force_log_flush TRUE\ndaemon FALSE\nconsole off\n",
             kFolder, subnet.topology.adapters()[0].port_guid);
}

// Returns when every port is active, and IPoIB is up on the first two.
void start_opensm(Channel& guest, const Subnet& subnet, const fs::path& opensm) {
  guest.write(kConfig, config_for(subnet));
  if (!subnet.qos_policy.empty())
    guest.write(fs::path(kFolder) / "qos-policy.conf", subnet.qos_policy);
  guest.call({protocol::StartManager{kFolder, {opensm, "-Q", "-F", kConfig}}});
  // OpenSM would go on without the policy, and the user believe it in force.
  for (const std::string& line : lines(guest.read(fs::path(kFolder) / "opensm.out"))) {
    if (line.starts_with("Error in QoS Policy File")) throw Error("OpenSM says: {}", line);
  }
  // IPoIB numbers its interfaces in the order of the adapters.
  guest.call({protocol::AddLink{"ib0", "", "", addresses_of(0)}});
  if (subnet.topology.adapters().size() > 1)
    guest.call({protocol::AddLink{"ib1", "", kSecondNamespace, addresses_of(1)}});
}

FabricPlan plan_infiniband(Cache& cache, const Machine& /*machine*/, const Subnet& subnet) {
  // Installing Debian's package would start a subnet manager on the machine's real fabric.
  fs::path opensm = hosts_opensm();
  opensm =
      opensm.empty() ? unpacked_package(cache, "opensm") / "usr/sbin/opensm" : fs::absolute(opensm);
  // A user's configuration may name files of the host, which a snapshot has not seen.
  const bool late = !subnet.config_folder.empty();

  std::vector<std::pair<std::string, std::string>> writes;
  for (const Topology::Node& node : subnet.topology.nodes) {
    writes.emplace_back("add-node",
                        fmt::format("{} {:x} {:x} {:x} {}", node.switch_ports, node.guid,
                                    node.port_guid, node.system_guid, node.description));
  }
  for (const auto& [one, other] : subnet.topology.links)
    writes.emplace_back("add-cable", fmt::format("{} {}", one, other));
  Hash key = Hash().add(late ? "later" : "at once").add(subnet.qos_policy);
  for (const auto& [file, text] : writes) key.add(text);

  FabricPlan plan{.modules = {"ib_ipoib", "rdmasim_ib"},
                  .variables = address_variables(0, "RDMALAB_ADDR", "RDMALAB_ADDR6"),
                  .before_snapshot =
                      [=](Channel& guest) {
                        for (const auto& [file, text] : writes) guest.write(kControl + file, text);
                        if (!late) start_opensm(guest, subnet, opensm);
                      },
                  .key = key.hex(),
                  .programs = {opensm}};
  if (late) {
    plan.after_mount = [=](Channel& guest) { start_opensm(guest, subnet, opensm); };
    plan.visible = {subnet.config_folder};
  }
  append(plan.variables, {"RDMALAB_DEV=hca0", fmt::format("OSM_CACHE_DIR={}", kFolder)});
  if (subnet.topology.adapters().size() > 1) {
    append(plan.variables,
           {"RDMALAB_DEV2=hca1", fmt::format("RDMALAB_NETNS2={}", kSecondNamespace)});
    append(plan.variables, address_variables(1, "RDMALAB_ADDR2", "RDMALAB_ADDR2_6"));
  }
  return plan;
}

std::string obstacle_to_infiniband(const ModuleSet& set) {
  if (!set.kernel.has("INFINIBAND_IPOIB"))
    return "the InfiniBand fabric needs CONFIG_INFINIBAND_IPOIB";
  if (hosts_opensm().empty() && !has_apt())
    return "the InfiniBand fabric needs OpenSM; install opensm, and leave its service off";
  if (fs::exists(set.lab_modules() / "rdmasim_ib.ko")) return {};
  return "the InfiniBand fabric needs an rxe as new as that of Linux 6.0";
}

}  // namespace

const Fabric kInfiniband = {"ib", plan_infiniband, obstacle_to_infiniband, false};

Subnet read_subnet(const fs::path& topology, const fs::path& opensm_config,
                   const fs::path& qos_policy) {
  Subnet subnet{.opensm_config = read_config(opensm_config), .qos_policy = read_config(qos_policy)};
  if (!topology.empty())
    subnet.topology = parse_topology(topology, read_input(topology, kLargestTopology));
  if (!opensm_config.empty()) {
    subnet.config_folder = fs::is_regular_file(opensm_config)
                               ? fs::canonical(opensm_config).parent_path()
                               : fs::current_path();
  }
  return subnet;
}

}  // namespace rdmalab
