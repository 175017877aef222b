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
  std::string memory = "1G";
  unsigned timeout = 600;
  bool cold = false;
  Strings command;

  // Tests and reports
  std::string filter = "*";
  std::string program;
  std::string junit;
  std::string base;
  std::string output = "rdmalab-modules";
  bool list = false;
  bool tap = false;
  bool json = false;
  unsigned rounds = 5;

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

  std::string kernel() const { return kernels.empty() ? "6.1" : kernels[0]; }
};

}  // namespace rdmalab
