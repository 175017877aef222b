// SPDX-License-Identifier: GPL-2.0
// What only the modelled mlx5 adapters have.
#pragma once

#include "lib/guest.h"

namespace rdmalab::test {

inline const fs::path kModelControl = "/sys/kernel/debug/rdmasim_mlx5";

// A third adapter, whose port is Ethernet without RoCE. Its driver may have failed to bind.
class EthernetAdapter {
 public:
  static constexpr const char* kName = "mlx5_2";

  EthernetAdapter() { try_write(kModelControl / "ethernet", "1").check("add an adapter"); }
  EthernetAdapter(const EthernetAdapter&) = delete;
  EthernetAdapter& operator=(const EthernetAdapter&) = delete;
  ~EthernetAdapter() { try_write(kModelControl / "ethernet", "0"); }

  static bool is_registered() { return fs::exists(fs::path("/sys/class/infiniband") / kName); }
};

}  // namespace rdmalab::test
