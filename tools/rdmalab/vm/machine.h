// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "kernel/architecture.h"
#include "vm/counts.h"
#include "vm/kernel_log.h"
#include "vm/sharing.h"

namespace rdmalab {

enum class Accelerator {
  kEmulation,
  kKvm,
  kCounting,  // emulation of one CPU, whose clock advances a nanosecond for each instruction
};

// One end of the Ethernet link between two guests.
struct Backend {
  unsigned rank = 0;
  int socket = -1;
  int capture = -1;  // a file for the frames, if any
};

// Blank unless it has an image.
struct Disk {
  enum class Writes : uint8_t { kEndWithGuest, kKept, kRefused };

  uint64_t mib = 0;
  fs::path image = {};
  Writes writes = Writes::kEndWithGuest;

  bool keeps_writes() const { return writes == Writes::kKept; }
};

// The serial number of a machine's disk is this and its index.
inline constexpr std::string_view kDiskSerial = "rdmalab";

inline constexpr unsigned kUsualCpus = 2;

// The hardware of a guest.
struct Machine {
  uint64_t memory_mib = 1024;
  Strings writable = {};  // folders of the host
  std::optional<Backend> link = {};
  fs::path debugger = {};  // a socket for gdb
  Accelerator accelerator = Accelerator::kEmulation;
  bool plain = false;         // with PCI and an untuned kernel, to compare boots with
  size_t guests_at_once = 1;  // that share the host's cores, with this one
  Strings arguments = {};     // for its kernel, on top of the lab's
  LogCopy log = {};
  unsigned cpus = kUsualCpus;
  std::vector<Disk> disks = {};
  Strings qemu_arguments = {};
  bool ends_at_fault = false;           // nothing is waited for once its kernel has reported one
  bool hurried = false;                 // it is soon given up, so that a hang is only a suspicion
  std::shared_ptr<Counts> counts = {};  // gets its own at its end, however that comes
};

// What a machine starts from, and what that kernel needs of it.
struct BootImage {
  const Architecture& arch;
  const Sharing& sharing;
  fs::path kernel;
  bool pci = false;  // in place of virtio-mmio
  bool acpi = true;  // without it, the kernel finds its devices on the command line
  std::string initramfs = {};
};

}  // namespace rdmalab
