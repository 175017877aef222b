// SPDX-License-Identifier: GPL-2.0
// Benchmarks of starting a guest. Each call adds one round, for the patched modules.
#pragma once

#include "bench/measures.h"
#include "commands/lab.h"

namespace rdmalab {

// A warm "rdmalab run" on each fabric, against a boot in plain QEMU.
void measure_boots(Lab& lab, const Setup& setup, Measures& measures);
// Time and memory until OpenSM has brought up fabrics of several sizes.
void measure_subnets(Lab& lab, const Setup& setup, Measures& measures);

}  // namespace rdmalab
