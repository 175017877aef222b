// SPDX-License-Identifier: GPL-2.0
// iSCSI over RDMA, with open-iscsi's own daemon.

#include <sched.h>
#include <sys/mount.h>

#include <future>

#include "workloads/disk.h"

namespace rdmalab::test {
namespace {

const std::string kIqn = "iqn.2026-01.invalid.lab:";

// A portal listens on TCP too, and siw needs that port. So the socket gets a namespace of its own.
fs::path add_portal(Setup& setup, const fs::path& group) {
  const auto add = [&] {
    if (fabric() == "iwarp") checked(unshare(CLONE_NEWNET), "unshare");
    return setup.folder(group / "np" / (address() + ":3267"));
  };
  return std::async(std::launch::async, add).get();
}

void serve_iser(Setup& setup) {
  serve_scsi(setup, "/sys/kernel/config/target/iscsi", kIqn + "disk", [&](const fs::path& group) {
    put(add_portal(setup, group) / "iser", "1");
    put(group / "attrib/authentication", "0");
    put(group / "attrib/generate_node_acls", "1");
    put(group / "attrib/demo_mode_write_protect", "0");
  });
}

// open-iscsi writes its records to one of these, and only this process is to see them.
void hide_system_folders() {
  checked(unshare(CLONE_NEWNS), "unshare");
  checked(mount("", "/", "", MS_REC | MS_PRIVATE, ""), "cannot make the mounts private");
  for (const char* folder : {"/etc", "/var/lib"})
    checked(mount("tmpfs", folder, "tmpfs", 0, ""), std::string("cannot mount ") + folder);
  fs::create_directories("/run/lock");
  put_file("/etc/passwd", "root:x:0:0::/:/bin/sh\n");
  put_file("/etc/iscsi/initiatorname.iscsi", "InitiatorName=" + kIqn + "initiator\n");
  put_file("/etc/iscsi/iscsid.conf",
           fmt::format("node.session.cmds_max = 16\nnode.session.timeo.replacement_timeout = {}\n",
                       kPatience.count() / 1000));
}

WORKLOAD(iser) {
  if (find_program("iscsid").empty())
    throw Unavailable("the guest has no iscsid; it comes with --package open-iscsi");
  hide_system_folders();
  const Fd said = memory_file();
  const Process daemon(
      {.argv = words("iscsid --foreground"), .out = said.get(), .err = said.get()});
  NewDisk disk;
  Setup setup;
  serve_iser(setup);
  const std::string node =
      fmt::format("iscsiadm -m node -I iser -p {}:3267,1 -T {}disk ", address(), kIqn);
  run(node + "-o new");
  await("iscsid to listen", [] { return contains(read_file("/proc/net/unix"), "@ISCSIADM"); });
  run(node + "--login");
  setup.at_end([=, &disk] {
    run(node + "--logout");
    disk.await_end();
  });
  disk.use_scsi_and_end(setup);
}

}  // namespace
}  // namespace rdmalab::test
