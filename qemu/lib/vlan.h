// SPDX-License-Identifier: GPL-2.0
// VLANs on the guest's Ethernet link, and the frames that leave by it.
#pragma once

#include "lib/cm.h"

namespace rdmalab::test {

// A VLAN on lab0 with one address, which is a GID by the time that this is made.
class Vlan {
 public:
  // `maps` is as for "ip link add": "egress-qos-map 0:3".
  Vlan(const std::string& address, const std::string& maps);

 private:
  Undo remove_{"ip link del lab0.5"};
};

// The frames that leave by lab0 from now on, with their VLAN tags.
class Tap {
 public:
  Tap();

  // Empty if there is none yet.
  std::string next();

 private:
  Fd socket_;
};

// A VLAN whose one neighbour never answers.
class DeadEndVlan {
 public:
  static constexpr const char* kNeighbour = "192.0.2.130";

  explicit DeadEndVlan(const std::string& egress_map);

  // Resolves a route for `id`, and gives it an RC QP that is ready to send, with the route's SL.
  void aim(CmId& id, uint8_t timeout = 0, uint8_t retries = 0);
  // The priority in the tag of a send by such a QP.
  int priority_of(CmId& id);

 private:
  Vlan vlan_;
  Tap tap_;
  unsigned destination_ = 100;
};

}  // namespace rdmalab::test
