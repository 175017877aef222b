// SPDX-License-Identifier: GPL-2.0
// SRP, through IB CM on InfiniBand and through RDMA CM elsewhere.

#include "lib/infiniband.h"
#include "workloads/disk.h"
#include "workloads/pair.h"

namespace rdmalab::test {
namespace {

constexpr const char* kSrpInitiator = "0123456789abcdef";

std::string first_gid(const std::string& device) {
  return replace_all(port_attribute(device, "gids/0"), ":", "");
}

// Returns how the initiator finds it.
std::string serve_srp(Setup& setup) {
  const fs::path top = "/sys/kernel/config/target/srpt";
  const std::string gid =
      first_gid(has_second_adapter() ? from_lab("RDMALAB_DEV2") : device_name());
  serve_scsi(setup, top, "0x" + gid, [&](const fs::path& group) {
    const fs::path rights = setup.folder(
        group / "acls" / ("0x" + (kSrpInitiator + first_gid(device_name()).substr(16))));
    setup.link(group / "lun/lun_0", setup.folder(rights / "lun_0") / "disk");
  });

  const std::string service =
      trim(read_file("/sys/module/ib_srpt/parameters/srpt_service_guid")).substr(2);
  const std::string names =
      fmt::format("id_ext={0},ioc_guid={0},ch_count=1,queue_size=16,", service);
  if (is_infiniband()) return names + fmt::format("dgid={},pkey=ffff,service_id={}", gid, service);
  put(top / "discovery_auth/rdma_cm_port", "5557");
  setup.at_end([=] { put(top / "discovery_auth/rdma_cm_port", "0"); });
  // The target listens on "::" if it can, and siw takes that to mean no IPv4.
  return names + (fabric() == "iwarp" && has_ipv6() ? fmt::format("dest=[{}]:5557", address6())
                                                    : fmt::format("dest={}:5557", address()));
}

WORKLOAD(srp) {
  NewDisk disk;
  Setup setup;
  const std::string target = serve_srp(setup) + ",initiator_ext=";
  const fs::path login =
      fmt::format("/sys/class/infiniband_srp/srp-{}-1/add_target", device_name());
  const auto log_in = [&] { put(login, target + kSrpInitiator); };
  if (fabric() == "iwarp") {
    // The target writes at once, and siw gives up if that comes together with the MPA reply.
    keep_trying(log_in);
  } else {
    // After this, the target frees its receives. siw would complete them still later.
    require(try_write(login, target + "1").value != 0, "an initiator without rights is refused");
    log_in();
  }
  setup.at_end([&] {
    for (const auto& port : fs::directory_iterator("/sys/class/srp_remote_ports"))
      put(port.path() / "delete", "1");
    // The target waits for the end of a time-wait, which iWARP lacks, or until it is disabled.
    disk.await_end(fabric() != "iwarp");
  });
  disk.use_scsi_and_end(setup);
}

}  // namespace
}  // namespace rdmalab::test
