// SPDX-License-Identifier: GPL-2.0
#include "base/codec.h"
#include "kernel/architecture.h"

namespace rdmalab {

const Architecture kArm64 = {
    .debian = "arm64",
    .machine = "aarch64",
    .gdb = "aarch64",
    .option = "ARM64",
    .folder = "arch/arm64",
    .image = "arch/arm64/boot/Image",
    .unpack_image = [](const std::string& image) { return decompress(image); },
    .direct_entry = "",
    .qemu = "qemu-system-aarch64",
    .board = "virt,gic-version=max",
    .pci_board = "virt,gic-version=max",
    .firmware = "OF",
    // It has pages of 4, 16 and 64 KiB, and no pointer authentication, which is slow to emulate.
    .cpu = "neoverse-n1",
    .emulation_arguments = "",
    .kvm_flags = {},
    .arguments = "console=ttyAMA0",
    .fast_arguments = [](bool /*pci*/,
                         bool /*counting*/) { return std::string("swiotlb=noforce"); }};

}  // namespace rdmalab
