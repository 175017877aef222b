// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "util/text.h"

namespace rdmalab {

// What the command line said. Each command offers those that apply to it.
struct Options {
  // The module set
  Strings kernels;
  std::string kernel_source;
  bool stock = false;
  bool allow_abi_change = false;
  Strings patches;
  Strings omit;

  // The guest
  std::string fabric;
  Strings modules;
  Strings devices;
  Strings writable;
  std::string memory;
  unsigned timeout = 600;
  bool cold = false;
  bool gdb = false;
  Strings command;

  // InfiniBand
  std::string topology;
  std::string opensm_config;
  std::string qos_policy;

  // The second guest
  unsigned guests = 1;
  std::string peer_kernel;
  bool peer_stock = false;
  bool peer_patched = false;
  std::string pcap;

  // Tests and reports
  std::string filter = "*";
  std::string program;
  std::string junit;
  std::string base;
  bool as_is = false;
  std::string output = "rdmalab-modules";
  bool list = false;
  bool tap = false;
  bool json = false;
  unsigned rounds = 5;
  double soak_minutes = 0;
  std::optional<unsigned> seed;

  // Backports
  std::string tree;
  Strings features;
  std::string format_patch;
  bool keep_abi = false;
  bool sign_off = false;
  bool dry_run = false;
  bool resolve = false;
  bool resume = false;
  bool abort = false;

  // Test machines
  std::string from;
  bool status = false;

  // Raw dumps
  std::string kind;
  std::string device;
  std::optional<uint32_t> id;
  bool watch = false;
  double interval = 1;
  unsigned count = 0;

  std::string kernel() const { return kernels.empty() ? "6.1" : kernels[0]; }
};

}  // namespace rdmalab
