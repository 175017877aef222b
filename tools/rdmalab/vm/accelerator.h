// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/cache.h"
#include "vm/machine.h"

namespace rdmalab {

// Whether the text of /proc/cpuinfo promises hardware virtualisation.
bool cpu_can_virtualise(std::string_view cpuinfo);
// KVM if a guest has been seen to start under it since this machine booted, and else emulation.
// RDMALAB_ACCEL=tcg never tries, and RDMALAB_ACCEL=kvm tries whatever the CPU says.
Accelerator choose_accelerator(Cache& cache, const BootImage& image);

}  // namespace rdmalab
