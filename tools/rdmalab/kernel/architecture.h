// SPDX-License-Identifier: GPL-2.0
// All that the lab knows of a kind of CPU. Each has a file, and a place in kArchitectures.
#pragma once

#include "base/text.h"

namespace rdmalab {

struct Architecture {
  std::string debian;   // its name in packages, and for --arch
  std::string machine;  // uname -m
  std::string gdb;
  std::string option;  // that its kernels have
  std::string folder;  // in a kernel tree
  std::string image;   // where Kbuild leaves it; the last part is its make target
  std::string (*unpack_image)(const std::string& image);
  // With this option QEMU can enter the unpacked image, which spares the unpacking or a firmware.
  std::string direct_entry;

  std::string qemu;
  std::string board;                // a machine with virtio-mmio
  std::string pci_board;            // the usual one
  std::string firmware;             // the option by which a kernel finds the devices of `board`
  std::string cpu;                  // for emulation
  std::string emulation_arguments;  // for the kernel on that
  Strings kvm_flags;                // in /proc/cpuinfo; if there are any, one of them promises KVM
  std::string arguments;            // for the kernel's console and reboot
  // More of them, which shorten the boot. With `counting`, an instruction takes a nanosecond.
  std::string (*fast_arguments)(bool pci, bool counting);

  std::string triplet() const { return machine + "-linux-gnu"; }
  bool is_foreign() const;
  // The host's program for files of this kind, such as "strip".
  std::string tool(const std::string& name) const {
    return is_foreign() ? triplet() + "-" + name : name;
  }
};

extern const Architecture kAmd64, kArm64;
inline const std::vector<const Architecture*> kArchitectures = {&kAmd64, &kArm64};

// By either of its names.
const Architecture& find_architecture(const std::string& name);
const Architecture& host_architecture();

}  // namespace rdmalab
