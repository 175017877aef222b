// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "cli/commands.h"
#include "lab/leg.h"

namespace rdmalab::cli {

// The hardware, and the root.
struct MachineOptions {
  std::string memory = {}, root = {};
  Strings writable = {}, disks = {}, qemu_arguments = {}, configs = {};
  unsigned cpus = kUsualCpus;
  bool overlay = false;

  void add_to(CLI::App& app);
  void apply_to(Leg& leg) const;
};

}  // namespace rdmalab::cli
