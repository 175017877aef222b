// SPDX-License-Identifier: GPL-2.0
// NFS 4 over RDMA.

#include <fcntl.h>
#include <linux/nfsd/export.h>
#include <sys/mount.h>

#include "workloads/disk.h"

namespace rdmalab::test {
namespace {

const fs::path kNfsd = "/run/workload-nfs/nfsd";

fs::path mounted(Setup& setup, const fs::path& place, const std::string& type,
                 const std::string& source, const std::string& options = {}) {
  setup.folder(place);
  checked(mount(source.c_str(), place.c_str(), type.c_str(), 0, options.c_str()),
          "cannot mount " + place.string());
  // The server's caches let go of its folders in their own time.
  const int flags = type == "tmpfs" ? MNT_DETACH : 0;
  setup.at_end([=] { checked(umount2(place.c_str(), flags), "cannot unmount " + place.string()); });
  return place;
}

// With these answers in its caches, the server never asks for mountd.
void export_folder(const fs::path& folder) {
  const fs::path caches = "/proc/net/rpc";
  const time_t expiry = time(nullptr) + 24L * 3600;
  put(caches / "auth.unix.ip/channel", fmt::format("nfsd {} {} lab\n", address(), expiry));
  put(caches / "nfsd.export/channel",
      fmt::format("lab {} {} {} 65534 65534 0\n", folder.string(), expiry,
                  NFSEXP_INSECURE_PORT | NFSEXP_NOSUBTREECHECK | NFSEXP_FSID));
  put(caches / "nfsd.fh/channel",
      fmt::format("lab 1 \\x00000000 {} {}\n", expiry, folder.string()));
}

fs::path serve_nfs(Setup& setup) {
  const fs::path top = setup.folder(kNfsd.parent_path());
  fs::path folder = mounted(setup, top / "export", "tmpfs", "tmpfs");
  mounted(setup, kNfsd, "nfsd", "nfsd");
  put(kNfsd / "versions", "-3 +4\n");
  // No file can be opened in the time of grace, and only some kernels let it be cut short.
  put(kNfsd / "nfsv4gracetime", "10\n");
  if (fs::exists(kNfsd / "nfsv4recoverydir"))
    put(kNfsd / "nfsv4recoverydir",
        mounted(setup, top / "clients", "tmpfs", "tmpfs").native() + "\n");
  put(kNfsd / "portlist", "rdma 20057\n");
  put(kNfsd / "threads", "2\n");
  setup.at_end([] {
    put(kNfsd / "threads", "0\n");
    for (const char* cache : {"nfsd.fh", "nfsd.export"})
      put(fs::path("/proc/net/rpc") / cache / "flush", "1\n");
  });
  try_write(kNfsd / "v4_end_grace", "Y\n");
  export_folder(folder);
  return folder;
}

// Only the flush tells of a write that has failed, which must not pass for wrong data.
void write_through_cache(const fs::path& file, const std::string& data) {
  const Fd cached = open_file(file, O_WRONLY | O_CREAT);
  write_all(cached.get(), data, "cannot write " + file.string());
  checked(fsync(cached.get()), "cannot flush " + file.string());
}

WORKLOAD(nfs) {
  constexpr size_t kNames = 40;
  Setup setup;
  const size_t before = rc_qps();
  const fs::path served = serve_nfs(setup), place = setup.folder(served.parent_path() / "client");
  const auto mount_as = [&](const char* version) {
    mounted(
        setup, place, "nfs4", address() + ":/",
        fmt::format("vers={0},proto=rdma,port=20057,addr={1},clientaddr={1}", version, address()));
  };
  // The server leaks the backchannel of each client of 4.1, which would fail every patch of
  // rpcrdma.
  try {
    mount_as("4.0");
  } catch (const std::system_error& error) {
    if (error.code().value() != EPROTONOSUPPORT) throw;
    mount_as("4.1");
  }
  write_file(place / "direct", "");
  exercise(place / "direct", 1);
  write_through_cache(place / "cached", pattern(300'000, 2));
  compare(read_file(served / "cached"), pattern(300'000, 2), "the server's own file");
  // The list of these needs a chunk for its reply.
  for (size_t i = 0; i < kNames; ++i)
    write_file(served / (std::string(200, 'n') + std::to_string(i)), "");
  require(std::distance(fs::directory_iterator(place), {}) == kNames + 2,
          "a folder is listed whole");
  require(!fs::exists(place / "missing"), "a file that is not there is not found");
  require(rc_qps() >= before + 2, "the files are served over RDMA");
  setup.end();
  await("the QPs to go", [&] { return rc_qps() <= before; });
}

}  // namespace
}  // namespace rdmalab::test
