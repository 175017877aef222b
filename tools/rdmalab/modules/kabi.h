// SPDX-License-Identifier: GPL-2.0
// A vendor's frozen ABI.
#pragma once

#include "kernel/config.h"
#include "modules/abi.h"

namespace rdmalab {

struct Kabi {
  std::set<std::string> names = {};
  // Only from a file in the form of Module.symvers
  Symbols crcs = {};
  std::map<std::string, std::string> modules = {};  // of the symbols
};

// A Module.symvers, a list of names, or a folder with a file for each symbol as RHEL's source has.
Kabi read_kabi(const fs::path& path);

struct KabiReport {
  AbiReport abi;
  size_t compared = 0;  // of the frozen symbols; `ours` have nothing to do with the others
};

// `ours` against the vendor's CRCs.
KabiReport compare_with_vendor(const ModuleFiles& ours, const Kabi& kabi, const Config& config);
// `ours` against the kernel's own modules, as compare_abi(), but only for the frozen symbols.
KabiReport compare_frozen(const ModuleFiles& ours, const Kabi& kabi, const fs::path& tree,
                          const fs::path& config);

}  // namespace rdmalab
