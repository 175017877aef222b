// SPDX-License-Identifier: GPL-2.0
#include <cstring>

#include "base/codec.h"
#include "kernel/architecture.h"

namespace rdmalab {
namespace {

// A zboot image is an EFI program, whose header says where the compressed Image lies in it.
std::string extract_image(const std::string& image) {
  constexpr size_t kType = 4, kPayload = 8, kHeader = 64;
  if (image.size() < kHeader || image.compare(kType, 4, "zimg") != 0) return decompress(image);
  std::array<uint32_t, 2> place{};
  std::memcpy(place.data(), &image[kPayload], sizeof(place));
  const auto [offset, length] = place;
  if (size_t{offset} + length > image.size()) throw Error("the kernel image is cut short");
  return decompress(std::string_view(image).substr(offset, length));
}

}  // namespace

const Architecture kArm64 = {
    .debian = "arm64",
    .machine = "aarch64",
    .gdb = "aarch64",
    .option = "ARM64",
    .folder = "arch/arm64",
    .image = "arch/arm64/boot/Image",
    .unpack_image = extract_image,
    .direct_entry = "EFI_ZBOOT",
    .qemu = "qemu-system-aarch64",
    .board = "virt,gic-version=max",
    .pci_board = "virt,gic-version=max",
    .firmware = "OF",
    // It has pages of 4, 16 and 64 KiB, and no pointer authentication, which is slow to emulate.
    .cpu = "neoverse-n1",
    .emulation_arguments = "",
    .kvm_flags = {},
    .arguments = "console=ttyAMA0",
    .fast_arguments = [](bool /*pci*/, bool /*counting*/) {
      return std::string("swiotlb=noforce");
    }};

}  // namespace rdmalab
