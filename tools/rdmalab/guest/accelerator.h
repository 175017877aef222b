// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "guest/qemu.h"
#include "util/cache.h"

namespace rdmalab {

// Whether the text of /proc/cpuinfo promises hardware virtualisation.
bool cpu_can_virtualise(std::string_view cpuinfo);

// KVM if a guest has been seen to start under it since this machine booted, and else emulation.
// RDMALAB_ACCEL=tcg never tries, and RDMALAB_ACCEL=kvm tries whatever the CPU says.
Accelerator choose_accelerator(Cache& cache, Machine machine, const std::string& initramfs);

}  // namespace rdmalab
