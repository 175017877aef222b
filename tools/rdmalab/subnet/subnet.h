// SPDX-License-Identifier: GPL-2.0
// The InfiniBand fabric of a guest, and its subnet manager.
#pragma once

#include "guest/link.h"
#include "subnet/topology.h"
#include "util/cache.h"

namespace rdmalab {

// The second adapter's IPoIB interface lives there.
inline constexpr const char* kSecondNamespace = "lab2";

struct Subnet {
  Topology topology = star_topology(2, 1);
  std::string opensm_config = {};
  std::string qos_policy = {};
  fs::path config_folder = {};  // empty if the user gave no configuration

  // A user's configuration may name files of the host, which a snapshot has not seen.
  bool manager_needs_host() const { return !config_folder.empty(); }
  uint64_t least_memory_mib() const;
  // Differs whenever the guest would.
  std::string key() const;
};

// Each file is optional.
Subnet read_subnet(const fs::path& topology, const fs::path& opensm_config,
                   const fs::path& qos_policy);

// The machine's own, or else Debian's, unpacked in the cache: installing that package would start
// a subnet manager on the machine's real fabric.
fs::path obtain_opensm(Cache& cache);

// Makes the nodes and cables. The ports then wait for a subnet manager.
void build_subnet(Link& link, const Subnet& subnet);
// Returns when every port is active, and IPoIB is up on the first two.
void manage_subnet(Link& link, const Subnet& subnet, const fs::path& opensm);
// What commands in the guest are told about it.
Strings subnet_variables(const Subnet& subnet);

}  // namespace rdmalab
