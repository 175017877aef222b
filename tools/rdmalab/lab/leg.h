// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "fabric/fabric.h"
#include "modules/user_module.h"

namespace rdmalab {

// What is booted: a kernel, a series, a machine and a fabric.
struct Leg {
  KernelName kernel;
  Series series = {};
  Machine machine = {};
  std::string fabric = {};  // empty leaves it to the suite, or else to the default
  Subnet subnet = {};
  bool cold = false;  // not from a snapshot
  bool teardown = false;
  std::vector<Parameter> parameters = {};
  std::string label = {};  // such as "before", among legs of one kernel
  std::string root = {};   // as vm/root.h names it
  bool overlay = false;    // the root can be written

  // What is added once it runs
  Strings modules = {};   // Kbuild folders
  Strings devices = {};   // descriptions for rdmasim
  Strings packages = {};  // of Debian; installed in a root of Debian's, and otherwise unpacked
  Strings unpacked = {};  // more of them, which are never installed
  Strings visible = {};   // host paths to show even below /tmp
  std::vector<Strings> setup = {};  // commands that must succeed
};

}  // namespace rdmalab
