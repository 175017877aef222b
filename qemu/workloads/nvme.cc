// SPDX-License-Identifier: GPL-2.0
// NVMe over Fabrics.

#include <fcntl.h>

#include "workloads/disk.h"

namespace rdmalab::test {
namespace {

void serve_nvme(Setup& setup) {
  const fs::path top = "/sys/kernel/config/nvmet", file = backing_file(setup);
  const fs::path subsystem = setup.folder(top / "subsystems/workload");
  put(subsystem / "attr_allow_any_host", "1");
  const fs::path space = setup.folder(subsystem / "namespaces/1");
  put(space / "device_path", file);
  put(space / "buffered_io", "1");
  put(space / "enable", "1");
  const fs::path port = setup.folder(top / "ports/7");
  put(port / "addr_trtype", "rdma");
  put(port / "addr_adrfam", "ipv4");
  put(port / "addr_traddr", address());
  put(port / "addr_trsvcid", "4427");
  setup.link(subsystem, port / "subsystems/workload");
}

WORKLOAD(nvme) {
  NewDisk disk;
  Setup setup;
  serve_nvme(setup);
  const std::string options =
      "transport=rdma,trsvcid=4427,nr_io_queues=1,queue_size=16,traddr=" + address();
  require(try_write("/dev/nvme-fabrics", options + ",nqn=other").value != 0,
          "a subsystem that is not there is refused");
  fs::path controller = "/sys/class/nvme";
  {
    const Fd fabrics = open_file("/dev/nvme-fabrics", O_RDWR);
    write_all(fabrics.get(), options + ",nqn=workload", "cannot connect to the target");
    controller /= "nvme" + text_between(read_some(fabrics.get()), "instance=", ",");
  }
  setup.at_end([&] {
    put(controller / "delete_controller", "1");
    disk.await_end();
  });
  disk.use(1);
  put(controller / "reset_controller", "1");
  disk.use(10);
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
