// SPDX-License-Identifier: GPL-2.0
#include "modules/layers.h"

namespace rdmalab {

std::vector<Layer> missing_layers(const Kernel& kernel) {
  std::vector<Layer> layers = {
      {words("INFINIBAND_RTRS INFINIBAND_RTRS_CLIENT INFINIBAND_RTRS_SERVER BLK_DEV_RNBD "
             "BLK_DEV_RNBD_CLIENT BLK_DEV_RNBD_SERVER"),
       words("BLOCK SG_POOL"),
       words("drivers/infiniband/ulp/rtrs/rtrs-core drivers/infiniband/ulp/rtrs/rtrs-client "
             "drivers/infiniband/ulp/rtrs/rtrs-server drivers/block/rnbd/rnbd-client "
             "drivers/block/rnbd/rnbd-server")},
      {words("RDS RDS_RDMA RDS_TCP"), {}, words("net/rds/rds net/rds/rds_rdma net/rds/rds_tcp")}};
  std::erase_if(layers, [&](const Layer& layer) {
    return kernel.has(layer.options[0]) ||
           !std::ranges::all_of(layer.needs, [&](const auto& need) { return kernel.has(need); });
  });
  return layers;
}

std::string options_of_missing_layers(const Kernel& kernel) {
  std::string text;
  for (const Layer& layer : missing_layers(kernel)) {
    for (const std::string& option : layer.options)
      text += fmt::format("export CONFIG_{} := m\n", option);
  }
  return text;
}

}  // namespace rdmalab
