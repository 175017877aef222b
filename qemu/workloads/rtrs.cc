// SPDX-License-Identifier: GPL-2.0
// RTRS, under the block device RNBD.

#include <fcntl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>

#include "workloads/disk.h"

namespace rdmalab::test {
namespace {

// RNBD serves only block devices.
std::string loop_device(Setup& setup) {
  const Fd file = open_file(backing_file(setup), O_RDWR);
  const int number = checked(ioctl(open_file("/dev/loop-control", O_RDWR).get(), LOOP_CTL_GET_FREE),
                             "cannot get a loop device");
  std::string path = fmt::format("/dev/loop{}", number);
  checked(ioctl(open_file(path, O_RDWR).get(), LOOP_SET_FD, file.get()), "cannot set up " + path);
  setup.at_end(
      [=] { checked(ioctl(open_file(path, O_RDWR).get(), LOOP_CLR_FD), "cannot free " + path); });
  return path;
}

WORKLOAD(rtrs) {
  NewDisk disk;
  Setup setup;
  const fs::path map = "/sys/class/rnbd-client/ctl/map_device";
  const std::string served = loop_device(setup), path = "path=ip:" + address();
  require(try_write(map, path + " sessname=other device_path=/dev/none").value != 0,
          "a device that is not there is refused");
  put(map, path + " sessname=workload device_path=" + served);
  setup.at_end([&] {
    put("/sys/block/" + disk.name + "/rnbd/unmap_device", "normal");
    disk.await_end();
  });
  disk.use(1);

  const fs::path session = "/sys/class/rtrs-client/workload";
  const fs::path first = *fs::directory_iterator(session / "paths");
  require(words(read_file(first / "stats/rdma")).at(2) != "0", "the path counts its writes");
  put(first / "reconnect", "1");
  require(try_write(session / "add_path", "ip:" + address()).value != 0,
          "a session cannot have one path twice");
  put(session / "mpath_policy", "round-robin");
  disk.use(10);
  setup.end();
}

}  // namespace
}  // namespace rdmalab::test
