// SPDX-License-Identifier: GPL-2.0
#include "workloads/disk.h"

#include <fcntl.h>
#include <scsi/sg.h>
#include <sys/ioctl.h>

#include "workloads/broadcast.h"

namespace rdmalab::test {
namespace {

constexpr const char* kBackingFile = "/dev/shm/workload-disk";
constexpr size_t kBackingBytes = 16 << 20;
constexpr size_t kAlignment = 4096, kLargestTransfer = 512 << 10;

}  // namespace

fs::path backing_file(Setup& setup) {
  write_file(kBackingFile, "");
  setup.at_end([] { fs::remove(kBackingFile); });
  fs::resize_file(kBackingFile, kBackingBytes);
  return kBackingFile;
}

void serve_scsi(Setup& setup, const fs::path& top, const std::string& name,
                const std::function<void(const fs::path&)>& configure) {
  const fs::path file = backing_file(setup);
  const fs::path device =
      setup.folder(setup.folder("/sys/kernel/config/target/core/fileio_7") / "disk");
  put(device / "control",
      fmt::format("fd_dev_name={},fd_dev_size={}", file.string(), kBackingBytes));
  put(device / "enable", "1");
  const fs::path group = setup.folder(setup.folder(setup.folder(top) / name) / "tpgt_1");
  setup.link(device, setup.folder(group / "lun/lun_0") / "disk");
  configure(group);
  put(group / "enable", "1");
  setup.at_end([=] { put(group / "enable", "0"); });
}

void exercise(const fs::path& file, unsigned seed) {
  const Fd disk = open_file(file, O_RDWR | O_DIRECT);
  const std::unique_ptr<char, void (*)(void*)> room(
      static_cast<char*>(made(aligned_alloc(kAlignment, kLargestTransfer), "aligned_alloc")), free);
  // The first stays at the start, where the caller can look for it.
  off_t offset = 0;
  for (const size_t size : {kAlignment, 2 * kAlignment, size_t{68 << 10}, kLargestTransfer}) {
    const std::string data = pattern(size, seed++);
    data.copy(room.get(), size);
    require(checked(pwrite(disk.get(), room.get(), size, offset),
                    "cannot write to " + file.string()) == static_cast<ssize_t>(size),
            "a write is whole");
    memset(room.get(), 0, size);
    require(checked(pread(disk.get(), room.get(), size, offset), "cannot read " + file.string()) ==
                static_cast<ssize_t>(size),
            "a read is whole");
    compare({room.get(), size}, data, file);
    offset += static_cast<off_t>(size);
  }
  checked(fsync(disk.get()), "cannot flush " + file.string());
}

Strings NewDisk::disks() {
  Strings names;
  for (const auto& entry : fs::directory_iterator("/sys/block")) {
    const std::string own = entry.path().filename();
    if (!own.starts_with("loop") && fs::exists("/dev/" + own)) names.push_back(own);
  }
  return names;
}

void NewDisk::use(unsigned seed) {
  await_uevent("a new disk", [&] {
    for (const std::string& disk : disks()) {
      if (!contains(others_, disk)) name = disk;
    }
    // Its node is there a moment before it can be opened.
    const Fd disk(name.empty() ? -1 : open(("/dev/" + name).c_str(), O_RDONLY | O_CLOEXEC));
    return disk && lseek(disk.get(), 0, SEEK_END) == kBackingBytes;
  });
  exercise("/dev/" + name, seed);
  std::string start(kAlignment, '\0');
  checked(read(open_file(kBackingFile, O_RDONLY).get(), start.data(), start.size()), "read");
  compare(start, pattern(kAlignment, seed), "the target's own file");
  require(rc_qps() >= other_qps_ + 2, "the disk is served over RDMA");
}

void NewDisk::use_scsi_and_end(Setup& setup) {
  use(1);
  read_past_the_end();
  setup.end();
  await_end();
}

void NewDisk::read_past_the_end() const {
  constexpr uint8_t kRead10 = 0x28, kIllegalRequest = 5;
  std::array<uint8_t, 10> command = {kRead10, 0, 0x7f, 0, 0, 0, 0, 0, 1, 0};
  std::array<uint8_t, 512> block{};
  std::array<uint8_t, 32> sense{};
  sg_io_hdr_t request{};
  request.interface_id = 'S';
  request.dxfer_direction = SG_DXFER_FROM_DEV;
  request.cmd_len = command.size();
  request.cmdp = command.data();
  request.dxfer_len = block.size();
  request.dxferp = block.data();
  request.mx_sb_len = sense.size();
  request.sbp = sense.data();
  checked(ioctl(open_file("/dev/" + name, O_RDONLY).get(), SG_IO, &request), "SG_IO");
  require((sense[2] & 0xf) == kIllegalRequest, "the target refuses a read past the end");
}

void NewDisk::await_end(bool with_qps) const {
  await_uevent("the disk to go", [&] { return !contains(disks(), name); });
  if (with_qps) await("the disk's QPs to go", [&] { return rc_qps() <= other_qps_; });
}

}  // namespace rdmalab::test
