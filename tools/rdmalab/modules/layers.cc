// SPDX-License-Identifier: GPL-2.0
#include "modules/layers.h"

namespace rdmalab {
namespace {

struct LayerRow {
  const char* needs;  // options that the kernel must have itself
  // Options, each with its module if it has one. A kernel without the first lacks the layer.
  std::vector<std::pair<std::string, std::string>> parts;
};

// SMC has no row, as its option changes TCP and struct net in the kernel's image.
const std::vector<LayerRow> kLayerRows = {
    {"INET", {{"INFINIBAND_IPOIB", "drivers/infiniband/ulp/ipoib/ib_ipoib"}}},
    {"NVME_FABRICS SG_POOL", {{"NVME_RDMA", "drivers/nvme/host/nvme-rdma"}}},
    {"NVME_TARGET", {{"NVME_TARGET_RDMA", "drivers/nvme/target/nvmet-rdma"}}},
    {"SCSI",
     {{"INFINIBAND_SRP", "drivers/infiniband/ulp/srp/ib_srp"},
      {"SCSI_SRP_ATTRS", "drivers/scsi/scsi_transport_srp"}}},
    {"TARGET_CORE", {{"INFINIBAND_SRPT", "drivers/infiniband/ulp/srpt/ib_srpt"}}},
    // libiscsi has no option of its own.
    {"ISCSI_TCP", {{"INFINIBAND_ISER", "drivers/infiniband/ulp/iser/ib_iser"}}},
    {"ISCSI_TARGET", {{"INFINIBAND_ISERT", "drivers/infiniband/ulp/isert/ib_isert"}}},
    {"SUNRPC SG_POOL", {{"SUNRPC_XPRT_RDMA", "net/sunrpc/xprtrdma/rpcrdma"}}},
    {"INET",
     {{"RDS_RDMA", "net/rds/rds_rdma"}, {"RDS", "net/rds/rds"}, {"RDS_TCP", "net/rds/rds_tcp"}}},
    {"BLOCK SG_POOL",
     {{"INFINIBAND_RTRS", "drivers/infiniband/ulp/rtrs/rtrs-core"},
      {"INFINIBAND_RTRS_CLIENT", "drivers/infiniband/ulp/rtrs/rtrs-client"},
      {"INFINIBAND_RTRS_SERVER", "drivers/infiniband/ulp/rtrs/rtrs-server"},
      {"BLK_DEV_RNBD", ""},
      {"BLK_DEV_RNBD_CLIENT", "drivers/block/rnbd/rnbd-client"},
      {"BLK_DEV_RNBD_SERVER", "drivers/block/rnbd/rnbd-server"}}}};

}  // namespace

std::vector<Layer> missing_layers(const Kernel& kernel) {
  const auto has = [&](const std::string& option) { return kernel.has(option); };
  std::vector<Layer> layers;
  for (const auto& [needs, parts] : kLayerRows) {
    if (has(parts[0].first) || !std::ranges::all_of(words(needs), has)) continue;
    Layer& layer = layers.emplace_back();
    for (const auto& [option, module] : parts) {
      if (has(option)) continue;
      layer.options.push_back(option);
      if (!module.empty()) layer.modules.push_back(module);
    }
  }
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
