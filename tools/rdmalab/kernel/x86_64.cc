// SPDX-License-Identifier: GPL-2.0
#include <cstring>
#include <thread>

#include "base/codec.h"
#include "base/process.h"
#include "kernel/architecture.h"

namespace rdmalab {
namespace {

std::string extract_vmlinux(const std::string& bzimage) {
  // Offsets in the boot protocol's setup header
  constexpr size_t kSetupSectors = 0x1f1, kMagic = 0x202, kPayload = 0x248, kSector = 512;
  if (bzimage.size() < 2 * kSector || bzimage.compare(kMagic, 4, "HdrS") != 0)
    throw Error("the kernel image is not an x86 bzImage");
  std::array<uint32_t, 2> place{};
  std::memcpy(place.data(), &bzimage[kPayload], sizeof(place));
  const auto [offset, length] = place;
  const size_t start = (static_cast<unsigned char>(bzimage[kSetupSectors]) + 1U) * kSector + offset;
  if (length < 8 || start + length > bzimage.size()) throw Error("the kernel image is cut short");
  // Kbuild appends the unpacked size, which only gzip's own format includes.
  const bool gzip = bzimage.compare(start, 2, "\x1f\x8b") == 0;
  return decompress(std::string_view(bzimage).substr(start, length - (gzip ? 0 : 4)));
}

// An emulated guest reads the host's TSC. It is told the rate, because on a busy host it fails to
// measure that against the PIT, and then never boots.
uint64_t tsc_khz() {
#ifdef __x86_64__
  using namespace std::chrono_literals;
  const auto reading = [] {
    for (;;) {
      const auto before = Clock::now();
      const uint64_t ticks = __builtin_ia32_rdtsc();
      if (Clock::now() - before < 5us) return std::pair(before, ticks);
    }
  };
  const auto [start, first] = reading();
  std::this_thread::sleep_for(20ms);
  const auto [end, last] = reading();
  return (last - first) * 1'000'000 /
         static_cast<uint64_t>(std::chrono::nanoseconds(end - start).count());
#else
  // Elsewhere QEMU counts nanoseconds.
  return 1'000'000;
#endif
}

std::string fast_arguments(bool pci, bool counting) {
  return fmt::format("{}tsc=reliable no_timer_check i8042.noaux i8042.nokbd tsc_early_khz={}",
                     pci ? "" : "pci=off ", counting ? 1'000'000 : tsc_khz());
}

}  // namespace

const Architecture kAmd64 = {.debian = "amd64",
                             .machine = "x86_64",
                             .gdb = "i386:x86-64",
                             .option = "X86",
                             .folder = "arch/x86",
                             .image = "arch/x86/boot/bzImage",
                             .unpack_image = extract_vmlinux,
                             .direct_entry = "PVH",
                             .qemu = "qemu-system-x86_64",
                             .board = "microvm,rtc=on",
                             .pci_board = "pc",
                             .firmware = "ACPI",
                             // That is x86-64-v2, for which RHEL 9 is compiled.
                             .cpu = "qemu64,+popcnt,+ssse3,+sse4.1,+sse4.2",
                             // QEMU 7.2's cmpxchg16b can fill the flags with an operand. If an
                             // interrupt comes then, the kernel warns of a single step or fails at
                             // random. Old kernels know the feature only by number.
                             .emulation_arguments = "clearcpuid=141",
                             .kvm_flags = {"vmx", "svm"},
                             .arguments = "console=ttyS0 reboot=t",
                             .fast_arguments = fast_arguments};

}  // namespace rdmalab
