// SPDX-License-Identifier: GPL-2.0
#include "subnet/subnet.h"

#include "guest/fabric.h"
#include "kernel/apt.h"
#include "util/error.h"
#include "util/hash.h"

namespace rdmalab {
namespace {

using protocol::Type;

constexpr size_t kLargestConfig = 1 << 20;
constexpr const char* kControl = "/sys/kernel/debug/rdmasim_ib/";
constexpr const char* kFolder = "/run/rdmalab";
constexpr const char* kConfig = "/run/rdmalab/opensm.conf";

std::string read_config(const fs::path& file) {
  return file.empty() ? "" : as_plain_text(read_input(file, kLargestConfig)) + "\n";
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

}  // namespace

uint64_t Subnet::least_memory_mib() const {
  return 256 + 6 * topology.adapters().size();
}

std::string Subnet::key() const {
  Hash hash;
  for (const Topology::Node& node : topology.nodes) {
    hash.add(fmt::format("{} {} {} {} {}", node.switch_ports, node.guid, node.port_guid,
                         node.system_guid, node.description));
  }
  for (const auto& [one, other] : topology.cables) hash.add(one).add(other);
  return hash.add(manager_needs_host() ? "later" : "at once").add(qos_policy).hex();
}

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

fs::path obtain_opensm(Cache& cache) {
  try {
    return fs::absolute(find_program("opensm"));
  } catch (const Error&) {
    const fs::path folder = cache.entry("programs/opensm", [](const Cache::Workplace& place) {
      Step step = place.step("fetching OpenSM");
      Apt apt(step, place.folder / "apt", "");
      const std::vector<Package> offered = apt.search("^opensm$");
      if (offered.empty()) throw Error("apt offers no opensm; install OpenSM another way");
      apt.unpack({offered[0]}, place.folder);
      fs::remove_all(place.folder / "apt");
    });
    return folder / "usr/sbin/opensm";
  }
}

void build_subnet(Link& link, const Subnet& subnet) {
  const auto control = [&](const char* file, const std::string& text) {
    link.call(Type::kWriteFile, {std::string(kControl) + file, text});
  };
  for (const Topology::Node& node : subnet.topology.nodes) {
    control("add-node", fmt::format("{} {:x} {:x} {:x} {}", node.switch_ports, node.guid,
                                    node.port_guid, node.system_guid, node.description));
  }
  for (const auto& [one, other] : subnet.topology.cables)
    control("add-cable", fmt::format("{} {}", one, other));
}

void manage_subnet(Link& link, const Subnet& subnet, const fs::path& opensm) {
  link.call(Type::kWriteFile, {kConfig, config_for(subnet)});
  if (!subnet.qos_policy.empty())
    link.call(Type::kWriteFile, {fs::path(kFolder) / "qos-policy.conf", subnet.qos_policy});
  link.call(Type::kStartManager, {kFolder, opensm, "-Q", "-F", kConfig});
  // OpenSM would go on without the policy, and the user believe it in force.
  for (const std::string& line :
       lines(link.call(Type::kReadFile, {fs::path(kFolder) / "opensm.out"}))) {
    if (line.starts_with("Error in QoS Policy File")) throw Error("OpenSM says: {}", line);
  }

  // IPoIB numbers its interfaces in the order of the adapters.
  link.call(Type::kAddLink, link_request("ib0", "", "", 0));
  if (subnet.topology.adapters().size() > 1)
    link.call(Type::kAddLink, link_request("ib1", "", kSecondNamespace, 1));
}

Strings subnet_variables(const Subnet& subnet) {
  Strings variables = {fmt::format("OSM_CACHE_DIR={}", kFolder)};
  if (subnet.topology.adapters().size() > 1) {
    append(variables, {"RDMALAB_DEV2=hca1", "RDMALAB_ADDR2=" + host_address(1),
                       "RDMALAB_ADDR2_6=" + host_address6(1),
                       fmt::format("RDMALAB_NETNS2={}", kSecondNamespace)});
  }
  return variables;
}

}  // namespace rdmalab
