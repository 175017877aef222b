// SPDX-License-Identifier: GPL-2.0
// Requests that no library would make, aimed at the code that we add to the guest's kernel.

#include <rdma/rdma_cm_sl.h>

#include "lib/cm.h"
#include "live/nldev.h"
#include "soak/operations.h"

namespace rdmalab::soak {

using namespace test;

// Any answer will do. The kernel's checkers are the judges.
void send_bad_netlink(Turn& turn) {
  const nldev::Device device = nldev::device(device_name());
  const std::array kinds = {&nldev::kQp, &nldev::kCq, &nldev::kMr, &nldev::kSrq};
  for (int round = 0; round < 40; ++round) {
    const nldev::Kind& kind = *kinds.at(turn.below(kinds.size()));
    const std::array<uint16_t, 5> types = {kind.id, kind.table, RDMA_NLDEV_ATTR_PORT_INDEX,
                                           RDMA_NLDEV_ATTR_DEV_INDEX, RDMA_NLDEV_ATTR_RES_RAW};
    netlink::Request request = nldev::request(turn.below(4) != 0 ? kind.raw_command : kind.command,
                                              turn.below(2) == 0 ? NLM_F_DUMP : NLM_F_ACK, device);
    for (unsigned count = turn.below(4); count > 0; --count) {
      const uint16_t type = types.at(turn.below(types.size()));
      const std::string junk = turn.bytes(turn.below(12));
      if (turn.below(2) == 0) {
        request.put(type, turn.below(2) == 0 ? turn.below(40) : UINT32_MAX - turn.below(2));
      } else {
        mnl_attr_put(request.get(), type, junk.size(), junk.data());
      }
    }
    if (turn.below(4) == 0) request.get()->nlmsg_len -= turn.below(8);
    request.try_send(NETLINK_RDMA);
  }
  dump(turn);
}

void set_bad_options(Turn& turn) {
  CmId id;
  for (int round = 0; round < 40; ++round) {
    std::string value = turn.bytes(turn.below(2) == 0 ? 1 : turn.below(80));
    const bool good = value.size() == 1 && static_cast<unsigned char>(value[0]) < 16;
    const int result =
        rdma_set_option(id.get(), RDMA_OPTION_ID, RDMA_OPTION_ID_SL, value.data(), value.size());
    require((result == 0) == good, "the option's checks erred");
  }
  // A path is looked at in any state, with a device or without.
  if (turn.below(2) == 0) id.resolve_address(socket_address(address(), 7501));
  id.set_service_level(turn.below(16)).check("set the SL");
  for (int round = 0; round < 4; ++round) {
    std::string path = turn.bytes(sizeof(ibv_path_data) + (turn.below(4) == 0 ? turn.below(9) : 0));
    const uint32_t flags = IBV_PATH_FLAG_GMP | IBV_PATH_FLAG_PRIMARY | IBV_PATH_FLAG_BIDIRECTIONAL;
    std::memcpy(path.data(), &flags, sizeof(flags));
    rdma_set_option(id.get(), RDMA_OPTION_IB, RDMA_OPTION_IB_PATH, path.data(), path.size());
  }
}

}  // namespace rdmalab::soak
