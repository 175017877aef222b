// SPDX-License-Identifier: GPL-2.0
// What the user has said of an InfiniBand fabric.
#pragma once

#include "base/files.h"
#include "fabric/shapes.h"

namespace rdmalab {

// The words of the command line. Each is optional.
struct SubnetOptions {
  std::string topology = {}, opensm_config = {}, qos_policy = {}, partitions = {};
  Strings hosts = {};
  std::optional<std::string> link_rate = {};

  bool has_files() const {
    return !(topology + opensm_config + qos_policy + partitions).empty() || !hosts.empty();
  }
};

struct Subnet {
  Topology topology = star_topology(2, 1);
  std::string opensm_config = {}, qos_policy = {}, partitions = {};
  fs::path config_folder = {};  // empty if the user gave no configuration
  bool given = false;           // any of the above is the user's
  uint64_t link_rate = 0;       // bits a second; zero if packets take no time
  int capture = -1;             // a file for the packets, if any

  uint64_t least_memory_mib() const;
};

Subnet read_subnet(const SubnetOptions& options);

// The user's files are at fault, so the kernel's log has nothing to add.
struct SubnetError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace rdmalab
