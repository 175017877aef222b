// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "modules/kmod.h"

namespace rdmalab {

// .ko files by the names of their modules.
using ModuleFiles = std::map<std::string, fs::path>;

// Those in and below `folder`, compressed or not.
ModuleFiles modules_in(const fs::path& folder);

// What would change if a set replaced its twins in a kernel's modules.
struct AbiReport {
  Strings added = {};
  Strings removed = {};
  Strings changed = {};
  // The kernel's other modules that it would refuse, with the symbols that are the cause.
  std::map<std::string, Strings> refused = {};
  bool has_crcs = false;

  bool compatible() const { return removed.empty() && changed.empty(); }
};

AbiReport compare_exports(const Symbols& stock, const Symbols& ours);
// `tree` is a folder such as /lib/modules/RELEASE.
AbiReport compare_abi(const ModuleFiles& ours, const fs::path& tree);

// What the kernel's .config means for the comparison. Empty if nothing.
std::string abi_caveat(const std::string& config);

}  // namespace rdmalab
