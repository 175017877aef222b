// SPDX-License-Identifier: GPL-2.0
#pragma once

#include "base/kmod.h"

namespace rdmalab {

// What would change if a set replaced the stock modules of the same names.
struct AbiReport {
  Strings added = {};
  Strings removed = {};
  Strings changed = {};
  // The kernel's other modules that it would refuse, with the symbols that are the cause.
  std::map<std::string, Strings> refused = {};
  std::string caveat = {};  // what the kernel's configuration means for the comparison

  bool compatible() const { return removed.empty() && changed.empty(); }
};

// `config` is the kernel's .config, which need not exist.
AbiReport compare_exports(const Symbols& stock, const Symbols& ours, const fs::path& config);

// `tree` is a folder such as /lib/modules/RELEASE.
AbiReport compare_abi(const ModuleFiles& ours, const fs::path& tree, const fs::path& config = {});

}  // namespace rdmalab
